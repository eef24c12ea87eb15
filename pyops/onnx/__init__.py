"""pyops operators for ``onnx.reference.ReferenceEvaluator(model, new_ops=OPS)``."""

try:
    from onnx.reference.op_run import OpRun
except ModuleNotFoundError as error:
    error.add_note("pyops.onnx needs the onnx package: pip install 'pyops-simd[onnx]'")
    raise

from pyops.onnx import _elementwise, _gather, _pooling, _quantize

__all__ = ["OPS"]

OPS: list[type[OpRun]] = [*_elementwise.OPS, *_gather.OPS, *_pooling.OPS, *_quantize.OPS]
