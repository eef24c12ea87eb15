import numpy as np

from pyops import cuda as cuda, onnx as onnx, special as special
from pyops._accelerate import accelerate as accelerate
from pyops._cli.info import show_config as show_config
from pyops._core.settings import (
    cpu_capabilities as cpu_capabilities,
    cpu_capability as cpu_capability,
    get_num_threads as get_num_threads,
    set_cpu_capability as set_cpu_capability,
    set_num_threads as set_num_threads,
)
from pyops._core.version import __version__ as __version__
from pyops._elementwise.wrappers import (
    clip as clip,
    deinterleave as deinterleave,
    imag as imag,
    interleave as interleave,
    real as real,
    where as where,
)
from pyops._fuse import fuse as fuse
from pyops._gather import (
    gather as gather,
    gather_elements as gather_elements,
    gather_nd as gather_nd,
)
from pyops._pool import (
    adaptive_avg_pool as adaptive_avg_pool,
    adaptive_max_pool as adaptive_max_pool,
    avg_pool as avg_pool,
    global_avg_pool as global_avg_pool,
    global_max_pool as global_max_pool,
    lp_pool as lp_pool,
    max_pool as max_pool,
    max_unpool as max_unpool,
    min_pool as min_pool,
)
from pyops._quantize import (
    dequantize as dequantize,
    pack_int4 as pack_int4,
    quantize as quantize,
    relu as relu,
    relu6 as relu6,
    requantize as requantize,
    unpack_int4 as unpack_int4,
    widening_subtract as widening_subtract,
)
from pyops._reduce import (
    argmax as argmax,
    argmin as argmin,
    log_softmax as log_softmax,
    logsumexp as logsumexp,
    max as max,
    mean as mean,
    min as min,
    minmax as minmax,
    nanargmax as nanargmax,
    nanargmin as nanargmin,
    nanmax as nanmax,
    nanmean as nanmean,
    nanmin as nanmin,
    nanstd as nanstd,
    nansum as nansum,
    nanvar as nanvar,
    softmax as softmax,
    std as std,
    sum as sum,
    var as var,
)
from pyops._running import (
    cumsum as cumsum,
    move_max as move_max,
    move_mean as move_mean,
    move_min as move_min,
    move_std as move_std,
    move_sum as move_sum,
    move_var as move_var,
    nancumsum as nancumsum,
)

sin: np.ufunc
cos: np.ufunc
tan: np.ufunc
asin: np.ufunc
acos: np.ufunc
atan: np.ufunc
atan2: np.ufunc
sincos: np.ufunc
sinc: np.ufunc
hypot: np.ufunc
sinh: np.ufunc
cosh: np.ufunc
tanh: np.ufunc
asinh: np.ufunc
acosh: np.ufunc
atanh: np.ufunc
exp: np.ufunc
exp2: np.ufunc
exp10: np.ufunc
expm1: np.ufunc
log: np.ufunc
log2: np.ufunc
log10: np.ufunc
log1p: np.ufunc
logaddexp: np.ufunc
pow: np.ufunc
sqrt: np.ufunc
rsqrt: np.ufunc
cbrt: np.ufunc
reciprocal: np.ufunc
erf: np.ufunc
erfc: np.ufunc
erfinv: np.ufunc
lgamma: np.ufunc
sigmoid: np.ufunc
gelu: np.ufunc
silu: np.ufunc
softplus: np.ufunc
gamma: np.ufunc
digamma: np.ufunc
betaln: np.ufunc
ndtr: np.ufunc
log_ndtr: np.ufunc
ndtri: np.ufunc
erfcx: np.ufunc
erfcinv: np.ufunc
logit: np.ufunc
log_expit: np.ufunc
xlogy: np.ufunc
xlog1py: np.ufunc
entr: np.ufunc
rel_entr: np.ufunc
exprel: np.ufunc
i0: np.ufunc
i0e: np.ufunc
i1: np.ufunc
i1e: np.ufunc
floor: np.ufunc
ceil: np.ufunc
trunc: np.ufunc
rint: np.ufunc
fmod: np.ufunc
remainder: np.ufunc
floor_divide: np.ufunc
nextafter: np.ufunc
copysign: np.ufunc
fma: np.ufunc
add: np.ufunc
subtract: np.ufunc
multiply: np.ufunc
divide: np.ufunc
negative: np.ufunc
abs: np.ufunc
sign: np.ufunc
square: np.ufunc
minimum: np.ufunc
maximum: np.ufunc
fmin: np.ufunc
fmax: np.ufunc
equal: np.ufunc
not_equal: np.ufunc
less: np.ufunc
less_equal: np.ufunc
greater: np.ufunc
greater_equal: np.ufunc
isnan: np.ufunc
isinf: np.ufunc
isfinite: np.ufunc
signbit: np.ufunc
logical_not: np.ufunc
logical_and: np.ufunc
logical_or: np.ufunc
logical_xor: np.ufunc
bitwise_and: np.ufunc
bitwise_or: np.ufunc
bitwise_xor: np.ufunc
invert: np.ufunc
left_shift: np.ufunc
right_shift: np.ufunc
saturating_add: np.ufunc
saturating_subtract: np.ufunc
conj: np.ufunc
angle: np.ufunc
abs2: np.ufunc
cis: np.ufunc

# Other spellings.
absolute: np.ufunc
arccos: np.ufunc
arccosh: np.ufunc
arcsin: np.ufunc
arcsinh: np.ufunc
arctan: np.ufunc
arctan2: np.ufunc
arctanh: np.ufunc
bitwise_invert: np.ufunc
bitwise_left_shift: np.ufunc
bitwise_not: np.ufunc
bitwise_right_shift: np.ufunc
conjugate: np.ufunc
expit: np.ufunc
gammaln: np.ufunc
psi: np.ufunc
mod: np.ufunc
power: np.ufunc
true_divide: np.ufunc
