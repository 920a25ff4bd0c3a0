"""Two operations on short rows of floats, for use inside functions that numba compiles.

A row is one LLVM vector, which the compiler splits into whatever registers the CPU has. Its own vectoriser leaves a
loop over some 30 numbers scalar, and that is several times slower.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic


def row_operations(size: int) -> tuple[Any, Any]:
    """`dot(a, i, b, j)` is `a[i] @ b[j]`, and `add_scaled(a, i, b, j, scale)` is `a[i] += scale * b[j]`.

    The arrays are contiguous and of single precision, and are read as `[rows, size]`. No index is checked.
    """
    number = ir.FloatType()
    vector = ir.VectorType(number, size)

    def rows(context: Any, builder: Any, signature: Any, arguments: Any) -> list[tuple[Any, Any]]:
        """The address and the value of `a[i]` and of `b[j]`."""
        found = []
        for at in (0, 2):
            data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
            first = builder.gep(data, [builder.mul(arguments[at + 1], context.get_constant(types.intp, size))])
            address = builder.bitcast(first, vector.as_pointer())
            found.append((address, builder.load(address, align=4)))
        return found

    def write_dot(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (_, left), (_, right) = rows(context, builder, signature, arguments)
        kind = ir.FunctionType(number, [number, vector])
        total = get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{size}f32")
        return builder.call(total, [number(0), builder.fmul(left, right)], fastmath=("reassoc",))

    def write_add_scaled(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        (address, left), (_, right) = rows(context, builder, signature, arguments)
        lane = ir.IntType(32)
        scales = builder.insert_element(vector(None), arguments[4], lane(0))
        scales = builder.shuffle_vector(scales, scales, ir.VectorType(lane, size)(None))
        builder.store(builder.fadd(left, builder.fmul(scales, right)), address, align=4)

    @intrinsic
    def dot(_: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
        return types.float32(a, types.intp, b, types.intp), write_dot

    @intrinsic
    def add_scaled(_: Any, a: Any, i: Any, b: Any, j: Any, scale: Any) -> Any:
        return types.void(a, types.intp, b, types.intp, types.float32), write_add_scaled

    return dot, add_scaled
