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
from pyops._elementwise.hints import PairUfunc, Ufunc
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

sin: Ufunc
cos: Ufunc
tan: Ufunc
asin: Ufunc
acos: Ufunc
atan: Ufunc
atan2: Ufunc
sincos: PairUfunc
sinc: Ufunc
hypot: Ufunc
sinh: Ufunc
cosh: Ufunc
tanh: Ufunc
asinh: Ufunc
acosh: Ufunc
atanh: Ufunc
exp: Ufunc
exp2: Ufunc
exp10: Ufunc
expm1: Ufunc
log: Ufunc
log2: Ufunc
log10: Ufunc
log1p: Ufunc
logaddexp: Ufunc
pow: Ufunc
sqrt: Ufunc
rsqrt: Ufunc
cbrt: Ufunc
reciprocal: Ufunc
erf: Ufunc
erfc: Ufunc
erfinv: Ufunc
lgamma: Ufunc
sigmoid: Ufunc
gelu: Ufunc
silu: Ufunc
softplus: Ufunc
gamma: Ufunc
digamma: Ufunc
betaln: Ufunc
ndtr: Ufunc
log_ndtr: Ufunc
ndtri: Ufunc
erfcx: Ufunc
erfcinv: Ufunc
logit: Ufunc
log_expit: Ufunc
xlogy: Ufunc
xlog1py: Ufunc
entr: Ufunc
rel_entr: Ufunc
exprel: Ufunc
i0: Ufunc
i0e: Ufunc
i1: Ufunc
i1e: Ufunc
floor: Ufunc
ceil: Ufunc
trunc: Ufunc
rint: Ufunc
fmod: Ufunc
remainder: Ufunc
floor_divide: Ufunc
nextafter: Ufunc
copysign: Ufunc
fma: Ufunc
add: Ufunc
subtract: Ufunc
multiply: Ufunc
divide: Ufunc
negative: Ufunc
abs: Ufunc
sign: Ufunc
square: Ufunc
minimum: Ufunc
maximum: Ufunc
fmin: Ufunc
fmax: Ufunc
equal: Ufunc
not_equal: Ufunc
less: Ufunc
less_equal: Ufunc
greater: Ufunc
greater_equal: Ufunc
isnan: Ufunc
isinf: Ufunc
isfinite: Ufunc
signbit: Ufunc
logical_not: Ufunc
logical_and: Ufunc
logical_or: Ufunc
logical_xor: Ufunc
bitwise_and: Ufunc
bitwise_or: Ufunc
bitwise_xor: Ufunc
invert: Ufunc
left_shift: Ufunc
right_shift: Ufunc
saturating_add: Ufunc
saturating_subtract: Ufunc
conj: Ufunc
angle: Ufunc
abs2: Ufunc
cis: Ufunc

# Other spellings.
absolute: Ufunc
arccos: Ufunc
arccosh: Ufunc
arcsin: Ufunc
arcsinh: Ufunc
arctan: Ufunc
arctan2: Ufunc
arctanh: Ufunc
bitwise_invert: Ufunc
bitwise_left_shift: Ufunc
bitwise_not: Ufunc
bitwise_right_shift: Ufunc
conjugate: Ufunc
expit: Ufunc
gammaln: Ufunc
psi: Ufunc
mod: Ufunc
power: Ufunc
true_divide: Ufunc
