"""A vector of LANES doubles that Numba treats as one number.

A kernel reads as if it handled a single resample, and handles LANES of them. LLVM splits the vector over
whatever SIMD registers the processor has. Nothing is reordered or fused, so lanes never affect each other.

Numba's cache watches only a kernel's own file: after a change here, delete this folder's __pycache__.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from scoring.data import Floats

LANES = 32
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)

intrinsic: Any = numba.extending.intrinsic  # its own annotations count the typing context as an argument


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, to run without the GIL."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable, so each process compiles for itself
        return numba.njit(**options)(function)


def vectors(*shape: int) -> Floats:
    """Zeroed vectors that start on a cache line; one that straddles lines is slower to load."""
    size = math.prod(shape) * LANES
    memory = np.zeros(size + _CACHE_LINE // 8)
    start = -memory.ctypes.data % _CACHE_LINE // 8
    return memory[start : start + size].reshape(*shape, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Lanes{LANES}")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    data = context.make_array(array_type)(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    index = context.cast(builder, arguments[1], index_type, types.intp)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])


def _holds(array: Any, *dtypes: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype in dtypes


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The `index`th vector of a contiguous array of doubles or bytes, whose last axis is the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_address(context, builder, signature, arguments), align=1)
        return builder.uitofp(vector, _VECTOR) if array.dtype == types.uint8 else vector

    return (_LANES(array, index), emit) if _holds(array, types.float64, types.uint8) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return (types.none(array, index, _LANES), emit) if _holds(array, types.float64) else None


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float64), emit


@intrinsic
def ratio(typing: Any, top: Any, bottom: Any) -> Any:
    """top / bottom, and 0 in lanes where bottom is 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_zero = builder.fcmp_ordered("==", arguments[1], _VECTOR(None))
        return builder.select(is_zero, _VECTOR(None), builder.fdiv(*arguments))

    return _LANES(_LANES, _LANES), emit


@intrinsic
def lane_sum(typing: Any, value: Any) -> Any:
    """The sum over lanes, halves first, so that it is the same on every processor."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while half := vector.type.count // 2:
            mask = ir.VectorType(ir.IntType(32), half)
            sides = [mask(list(range(first, first + half))) for first in (0, half)]
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, side) for side in sides))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(_LANES), emit


@intrinsic
def align_stack(typing: Any) -> Any:
    """Keep the vectors that overflow the registers on whole cache lines.

    LLVM aligns a stack frame only if a variable asks for it. Otherwise the depth of the caller's stack
    decides, and three depths in four are slower.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        variable = cgutils.alloca_once(builder, ir.IntType(8))
        variable.align = _CACHE_LINE
        # Empty assembly that takes the address keeps the variable from being optimised away.
        builder.asm(ir.FunctionType(ir.VoidType(), [variable.type]), "", "r", [variable], side_effect=True)
        return context.get_dummy_value()

    return types.none(), emit


def _define(instruction: str, *operators: Any) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return _LANES(_LANES, _LANES), emit

    def choose(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        # Numba wants this signature and the lambda's to be the same, annotations included.
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None

    for symbol in operators:
        overload(symbol)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
