"""Compiles a kernel, which is a Python function marked with `@kernel`, to LLVM IR and then to machine code.

calling.py asks for this once a kernel has enough work to be worth compiling. __init__.py lists the subset of Python.

Arrays and the integers in objects are known by their place among the kernel's arguments, so each has a fixed place in
the frame, the array of words that the native code is given. A function is translated once for each combination of the
objects and arrays that it is given:

    def add(table, value):              define {i64, i64} @add.1(ptr %frame, i64 %value)
        table.items.append(value)         if length == capacity: grow, by calling Python
                                          items[length] = value; length += 1
                                          return result, status

Every function returns a status beside its result, and its caller hands on any but `DONE`.
"""

from __future__ import annotations

import ast
import inspect
import textwrap
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from llvmlite import ir

from ..codegen import jit
from .frame import CompiledFrame, Frame, Place, Status

_WORD = ir.IntType(64)
_POINTER = ir.PointerType()
_OUTCOME = ir.LiteralStructType([_WORD, _WORD])
_GROW = ir.FunctionType(_WORD, [_WORD] * 3)

_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "udiv",
    ast.Mod: "urem",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.LShift: "shl",
    ast.RShift: "ashr",
}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}

Value = Any
"""A value of LLVM IR. In expressions it is a word, also for a boolean."""


class Given(NamedTuple):
    """An argument of the kernel, or something in one. `sample` is what stood there in the first call."""

    place: Place
    sample: Any

    def attribute(self, name: str) -> Given:
        position, path = self.place
        return Given((position, f"{path}.{name}" if path else name), getattr(self.sample, name))


class GlobalValue(NamedTuple):
    """What a global name stands for, unless that is a number."""

    value: Any


Argument = Given | GlobalValue | Value


def _identity(arg: Argument) -> object:
    """What a function is specialized for. That is nothing of a word, which it gets at run time."""
    if isinstance(arg, ir.Value):
        return None
    return arg.place if isinstance(arg, Given) else arg.value


class Method(NamedTuple):
    owner: Given
    name: str


def compile_kernel(name: str, function: Callable[..., Any], args: Sequence[Any]) -> CompiledFrame:
    unit = _Unit()
    unit.add_entry(name, function, [Given((position, ""), arg) for position, arg in enumerate(args)])
    machine = jit.target_machine(optimization=2)
    with llvm.create_context() as context, llvm.parse_assembly(str(unit.module), context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        options = llvm.create_pipeline_tuning_options(2)
        options.loop_unrolling = options.loop_vectorization = False
        builder = llvm.create_pass_builder(machine, options)
        builder.getModulePassManager().run(module, builder)
        code = bytes(machine.emit_object(module))
    return CompiledFrame(code, unit.arrays, sorted(unit.resized), unit.integers, sorted(unit.assigned), unit.exceptions)


def _position_in(items: list[Any], item: Any) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)


class _Unit:
    """The functions of one kernel, and the frame that they share."""

    def __init__(self) -> None:
        self.module = ir.Module()
        self.arrays: list[Place] = []
        self.integers: list[Place] = []
        self.resized: set[int] = set()
        self.assigned: set[int] = set()
        self.exceptions: list[type[BaseException]] = []
        self._functions: dict[tuple[Any, ...], ir.Function] = {}
        self._tables: dict[bytes, ir.GlobalVariable] = {}
        self._aliasing_root = self.module.add_metadata(["kernel"])
        self.first_integer = ir.GlobalVariable(self.module, _WORD, "first_integer")
        self.first_integer.linkage, self.first_integer.global_constant = "internal", True
        self.memmove = ir.Function(self.module, ir.FunctionType(_POINTER, [_POINTER, _POINTER, _WORD]), "memmove")
        self.memchr = ir.Function(self.module, ir.FunctionType(_POINTER, [_POINTER, ir.IntType(32), _WORD]), "memchr")
        self.memcmp = ir.Function(self.module, ir.FunctionType(ir.IntType(32), [_POINTER, _POINTER, _WORD]), "memcmp")

    def add_entry(self, name: str, function: Callable[..., Any], args: list[Given]) -> None:
        entry = ir.Function(self.module, ir.FunctionType(_WORD, [_POINTER] + [_WORD] * 3), name)
        body = _Body(self, entry, function)
        result = body.call(function, [body.loaded(arg) for arg in args], leave=body.builder.ret)
        body.store(result, body.frame_word(Frame.RESULT), "frame")
        body.builder.ret(_WORD(Status.DONE))
        self.first_integer.initializer = _WORD(Frame.FIRST_ARRAY + Frame.ARRAY_WORDS * len(self.arrays))

    def specialized(self, function: Callable[..., Any], args: Sequence[Argument]) -> ir.Function:
        key = function, *map(_identity, args)
        if key not in self._functions:
            words = [_WORD for arg in args if isinstance(arg, ir.Value)]
            name = self.module.get_unique_name(function.__name__)
            translated = self._functions[key] = ir.Function(
                self.module, ir.FunctionType(_OUTCOME, [_POINTER, *words]), name
            )
            translated.linkage = "internal"
            translated.attributes.add("inlinehint")
            _Body(self, translated, function).translate(args)
        return self._functions[key]

    def table(self, content: bytes) -> ir.GlobalVariable:
        if content not in self._tables:
            type = ir.ArrayType(ir.IntType(8), len(content))
            table = self._tables[content] = ir.GlobalVariable(self.module, type, self.module.get_unique_name("table"))
            table.linkage, table.global_constant, table.initializer = "internal", True, type(bytearray(content))
        return self._tables[content]

    def aliasing(self, region: str) -> ir.MDValue:
        """Tells LLVM that the frame and the items of each array are apart, so that loads can leave loops."""
        type = self.module.add_metadata([region, self._aliasing_root])
        return self.module.add_metadata([type, type, _WORD(0)])


class _Body:
    """One function while it is translated."""

    def __init__(self, unit: _Unit, translated: ir.Function, function: Callable[..., Any]) -> None:
        self._unit, self._translated, self._function = unit, translated, function
        self._frame = translated.args[0]
        self.builder = ir.IRBuilder(translated.append_basic_block("entry"))
        self._variables: dict[str, Value] = {}
        self._aliases: dict[str, Given | GlobalValue] = {}
        self._loops: list[tuple[ir.Block, ir.Block]] = []
        """For each loop that is open, where `continue` and `break` go."""

    def translate(self, args: Sequence[Argument]) -> None:
        definition = ast.parse(textwrap.dedent(inspect.getsource(self._function))).body[0]
        assert isinstance(definition, ast.FunctionDef)
        for node in ast.walk(definition):
            if isinstance(node, ast.arg | ast.Name) and not isinstance(getattr(node, "ctx", None), ast.Load):
                name = node.arg if isinstance(node, ast.arg) else node.id
                self._variables.setdefault(name, self.builder.alloca(_WORD))
        words = iter(self._translated.args[1:])
        for parameter, arg in zip(definition.args.args, args, strict=True):
            self._bind(parameter.arg, next(words) if isinstance(arg, ir.Value) else arg)
        self._statements(definition.body)
        self._return(_WORD(0), _WORD(Status.DONE))

    def _unsupported(self, node: ast.AST) -> TypeError:
        return TypeError(f"a kernel cannot have `{ast.unparse(node)}`, which {self._function.__qualname__} has")

    # Control flow

    def _new_block(self) -> ir.Block:
        return self._translated.append_basic_block()

    def _continue_in(self, block: ir.Block) -> None:
        self.builder.branch(block)
        self.builder.position_at_end(block)

    def _return(self, result: Value, status: Value) -> None:
        outcome = self.builder.insert_value(ir.Constant(_OUTCOME, None), result, 0)
        self.builder.ret(self.builder.insert_value(outcome, status, 1))

    def _fail_if(self, condition: Value, status: int) -> None:
        with self.builder.if_then(condition, likely=False):
            self._return(_WORD(0), _WORD(status))

    def _branch(self, test: ast.expr, if_true: ir.Block, if_false: ir.Block) -> None:
        match test:
            case ast.BoolOp(op, [*firsts, last]):
                for operand in firsts:
                    following = self._new_block()
                    if isinstance(op, ast.And):
                        self._branch(operand, following, if_false)
                    else:
                        self._branch(operand, if_true, following)
                    self.builder.position_at_end(following)
                self._branch(last, if_true, if_false)
            case ast.UnaryOp(ast.Not(), operand):
                self._branch(operand, if_false, if_true)
            case _:
                self.builder.cbranch(self.builder.icmp_signed("!=", self._word(test), _WORD(0)), if_true, if_false)

    def _choose(self, test: ast.expr, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        """Runs one of two pieces of code, and gives its value."""
        sides, join = [self._new_block(), self._new_block()], self._new_block()
        self._branch(test, *sides)
        results = []
        for block, side in zip(sides, (if_true, if_false), strict=True):
            self.builder.position_at_end(block)
            results.append((side(), self.builder.block))
            self.builder.branch(join)
        self.builder.position_at_end(join)
        phi = self.builder.phi(_WORD)
        for value, block in results:
            phi.add_incoming(value, block)
        return phi

    # Statements

    def _statements(self, statements: list[ast.stmt]) -> Value:
        for statement in statements:
            self._statement(statement)
        return _WORD(0)

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(ast.Constant()) | ast.Pass():
                pass
            case ast.Expr(value):
                self._expression(value)
            case ast.Assign(targets, value):
                result = self._expression(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AugAssign(target, op, value):
                self._assign(target, self._arithmetic(op, self._word(target), self._word(value)))
            case ast.If(test, body, otherwise):
                self._choose(test, lambda: self._statements(body), lambda: self._statements(otherwise))
            case ast.While(test, body, []):
                self._while(test, body)
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds), body, []) if len(bounds) < 3:
                self._for(name, [self._word(bound) for bound in bounds], body)
            case ast.Delete([ast.Subscript(items, ast.Slice(ast.expr() as length, None, None))]):
                self._truncate(self._array(items), self._word(length))
            case ast.Break() | ast.Continue() | ast.Return() | ast.Raise():
                self._leave(statement)
                self.builder.position_at_end(self._new_block())
            case _:
                raise self._unsupported(statement)

    def _leave(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Continue():
                self.builder.branch(self._loops[-1][0])
            case ast.Break():
                self.builder.branch(self._loops[-1][1])
            case ast.Return(value):
                self._return(self._word(value) if value else _WORD(0), _WORD(Status.DONE))
            case ast.Raise(ast.Name() as exception):
                position = _position_in(self._unit.exceptions, self._expression(exception).value)
                self._return(_WORD(0), _WORD(Status.RAISED + position))
            case _:
                raise self._unsupported(statement)

    def _while(self, test: ast.expr, body: list[ast.stmt]) -> None:
        header, first, done = self._new_block(), self._new_block(), self._new_block()
        self._continue_in(header)
        self._branch(test, first, done)
        self.builder.position_at_end(first)
        self._loop_body(body, header, done)
        self.builder.position_at_end(done)

    def _for(self, name: str, bounds: list[Value], body: list[ast.stmt]) -> None:
        start, end = bounds if len(bounds) == 2 else (_WORD(0), bounds[0])
        header, first, latch, done = (self._new_block() for _ in range(4))
        before = self.builder.block
        self._continue_in(header)
        counter = self.builder.phi(_WORD)
        counter.add_incoming(start, before)
        self.builder.cbranch(self.builder.icmp_signed("<", counter, end), first, done)
        self.builder.position_at_end(first)
        self._bind(name, counter)
        self._loop_body(body, latch, done)
        self.builder.position_at_end(latch)
        counter.add_incoming(self.builder.add(counter, _WORD(1)), latch)
        self.builder.branch(header)
        self.builder.position_at_end(done)

    def _loop_body(self, body: list[ast.stmt], again: ir.Block, done: ir.Block) -> None:
        self._loops.append((again, done))
        self._statements(body)
        self._loops.pop()
        self.builder.branch(again)

    def _bind(self, name: str, value: Argument) -> None:
        if isinstance(value, ir.Value):
            self.builder.store(value, self._variables[name])
        elif _identity(self._aliases.setdefault(name, value)) != _identity(value):
            raise TypeError(f"in {self._function.__qualname__}, `{name}` stands for two arrays or objects")

    def _assign(self, target: ast.expr, value: Given | Value) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value)
            case ast.Attribute(owner, name):
                given = self._expression(owner).attribute(name)
                self._unit.assigned.add(_position_in(self._unit.integers, given.place))
                self.store(value, self._integer_address(given), "frame")
            case ast.Subscript(items, index):
                given = self._array(items)
                self._store_item(given, self._checked(given, self._word(index)), value)
            case _:
                raise self._unsupported(target)

    # Expressions

    def _word(self, node: ast.expr) -> Value:
        value = self._expression(node)
        if not isinstance(value, ir.Value):
            raise self._unsupported(node)
        return value

    def _array(self, node: ast.expr) -> Given:
        given = self._expression(node)
        if not isinstance(given, Given) or not isinstance(given.sample, array):
            raise self._unsupported(node)
        return given

    def _expression(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return _constant(value)
            case ast.Name(name):
                return self._name(name)
            case ast.Attribute(owner, name):
                return self._attribute(self._expression(owner), name)
            case ast.Subscript(items, index):
                return self._item(self._expression(items), self._word(index))
            case ast.BinOp(left, op, right):
                return self._arithmetic(op, self._word(left), self._word(right))
            case ast.UnaryOp(ast.USub(), operand):
                return self.builder.neg(self._word(operand))
            case ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return self._choose(node, lambda: _WORD(1), lambda: _WORD(0))
            case ast.IfExp(test, if_true, if_false):
                return self._choose(test, lambda: self._word(if_true), lambda: self._word(if_false))
            case ast.Compare():
                return self.builder.zext(self._comparison(node), _WORD)
            case ast.Call(function, args, []):
                return self._call_expression(function, args)
        raise self._unsupported(node)

    def _name(self, name: str) -> Any:
        if name in self._aliases:
            return self._aliases[name]
        if name in self._variables:
            return self.builder.load(self._variables[name], typ=_WORD)
        return _constant(self._function.__globals__[name])

    def _attribute(self, owner: Given | GlobalValue, name: str) -> Any:
        if isinstance(owner, GlobalValue):
            return _constant(getattr(owner.value, name))
        if callable(getattr(owner.sample, name)):
            return Method(owner, name)
        return self.loaded(owner.attribute(name))

    def loaded(self, given: Given) -> Given | Value:
        return self._load(self._integer_address(given), "frame") if isinstance(given.sample, int) else given

    def _arithmetic(self, op: ast.operator, left: Value, right: Value) -> Value:
        if isinstance(op, ast.FloorDiv | ast.Mod):
            self._fail_if(self.builder.icmp_signed("==", right, _WORD(0)), Status.DIVISION_BY_ZERO)
        return getattr(self.builder, _ARITHMETIC[type(op)])(left, right)

    def _comparison(self, node: ast.Compare) -> Value:
        match node:
            case ast.Compare(ast.Subscript(slice=ast.Slice()) as left, [ast.Eq()], [right]):
                return self._slices_are_equal(left, right)
            case ast.Compare(left, [ast.In() | ast.NotIn() as op], [members]):
                is_member = self._is_member(self._word(left), members)
                return is_member if isinstance(op, ast.In) else self.builder.not_(is_member)
        words = [self._word(operand) for operand in (node.left, *node.comparators)]
        holds = ir.IntType(1)(True)
        for comparison, left_word, right_word in zip(node.ops, words, words[1:], strict=False):
            step = self.builder.icmp_signed(_COMPARISONS[type(comparison)], left_word, right_word)
            holds = self.builder.and_(holds, step)
        return holds

    def _is_member(self, value: Value, members: ast.expr) -> Value:
        if isinstance(members, ast.Tuple):
            words = list(map(self._word, members.elts))
        else:
            words = list(map(_WORD, self._expression(members).value))
        found = ir.IntType(1)(False)
        for word in words:
            found = self.builder.or_(found, self.builder.icmp_signed("==", value, word))
        return found

    # Calls

    def _call_expression(self, function: ast.expr, args: list[ast.expr]) -> Value:
        match function, args:
            case ast.Name("len"), [items]:
                sized = self._expression(items)
                return (
                    _WORD(len(sized.value)) if isinstance(sized, GlobalValue) else self._describe(sized, Frame.LENGTH)
                )
            case ast.Name("ord"), [ast.Constant(str() as character)]:
                return _WORD(ord(character))
            case ast.Name("min" | "max" as name), [first, second]:
                left, right = self._word(first), self._word(second)
                is_left = self.builder.icmp_signed("<" if name == "min" else ">", left, right)
                return self.builder.select(is_left, left, right)
        callee = self._expression(function)
        if isinstance(callee, GlobalValue):
            return self.call(inspect.unwrap(callee.value), list(map(self._expression, args)))
        owner, name = callee
        if not isinstance(owner.sample, array):
            return self.call(inspect.unwrap(getattr(type(owner.sample), name)), [owner, *map(self._expression, args)])
        if name == "index" and owner.sample.itemsize == 1:
            return self._index(owner, *map(self._word, args))
        if name == "append":
            self._append(owner, self._word(args[0]))
        elif name == "extend":
            self._extend(owner, args[0])
        else:
            raise self._unsupported(function)
        return _WORD(0)

    def call(
        self, function: Callable[..., Any], args: list[Argument], leave: Callable[[Value], object] | None = None
    ) -> Value:
        """`leave` ends this function with the status of a call that has failed."""
        words = [arg for arg in args if isinstance(arg, ir.Value)]
        outcome = self.builder.call(self._unit.specialized(function, args), [self._frame, *words])
        status = self.builder.extract_value(outcome, 1)
        with self.builder.if_then(self.builder.icmp_signed("!=", status, _WORD(Status.DONE)), likely=False):
            if leave:
                leave(status)
            else:
                self._return(_WORD(0), status)
        return self.builder.extract_value(outcome, 0)

    # The frame

    def frame_word(self, position: int | Value) -> Value:
        index = _WORD(position) if isinstance(position, int) else position
        return self.builder.gep(self._frame, [index], source_etype=_WORD)

    def _load(self, address: Value, region: str, type: ir.Type = _WORD) -> Value:
        value = self.builder.load(address, typ=type)
        value.set_metadata("tbaa", self._unit.aliasing(region))
        return value

    def store(self, value: Value, address: Value, region: str) -> None:
        self.builder.store(value, address).set_metadata("tbaa", self._unit.aliasing(region))

    def _integer_address(self, given: Given) -> Value:
        first = self.builder.load(self._unit.first_integer, typ=_WORD)
        return self.frame_word(self.builder.add(first, _WORD(_position_in(self._unit.integers, given.place))))

    def _descriptor(self, items: Given, field: int) -> Value:
        return self.frame_word(
            Frame.FIRST_ARRAY + Frame.ARRAY_WORDS * _position_in(self._unit.arrays, items.place) + field
        )

    def _describe(self, items: Given, field: int) -> Value:
        return self._load(self._descriptor(items, field), "frame", _POINTER if field == Frame.ADDRESS else _WORD)

    # Arrays

    def _checked(self, items: Given, index: Value) -> Value:
        self._fail_if(self.builder.icmp_unsigned(">=", index, self._describe(items, Frame.LENGTH)), Status.OUT_OF_RANGE)
        return index

    def _address(self, items: Given, index: Value) -> Value:
        return self.builder.gep(self._describe(items, Frame.ADDRESS), [index], source_etype=_item_type(items))

    def _item(self, items: Given | GlobalValue, index: Value) -> Value:
        if isinstance(items, GlobalValue):
            self._fail_if(self.builder.icmp_unsigned(">=", index, _WORD(len(items.value))), Status.OUT_OF_RANGE)
            address = self.builder.gep(self._unit.table(items.value), [_WORD(0), index])
            return self.builder.zext(self.builder.load(address), _WORD)
        item = self._load(self._address(items, self._checked(items, index)), str(items.place), _item_type(items))
        is_signed = items.sample.typecode.islower()
        return self.builder.sext(item, _WORD) if is_signed else self.builder.zext(item, _WORD)

    def _store_item(self, items: Given, index: Value, value: Value) -> None:
        self.store(self.builder.trunc(value, _item_type(items)), self._address(items, index), str(items.place))

    def _set_length(self, items: Given, length: Value) -> None:
        self._unit.resized.add(_position_in(self._unit.arrays, items.place))
        self.store(length, self._descriptor(items, Frame.LENGTH), "frame")

    def _lengthen(self, items: Given, count: Value) -> Value:
        """Gives the old length."""
        length = self._describe(items, Frame.LENGTH)
        needed = self.builder.add(length, count)
        is_full = self.builder.icmp_signed(">", needed, self._describe(items, Frame.CAPACITY))
        with self.builder.if_then(is_full, likely=False):
            grow = self.builder.inttoptr(self._load(self.frame_word(Frame.GROW), "frame"), _GROW.as_pointer())
            position = _WORD(self._unit.arrays.index(items.place))
            has_grown = self.builder.call(grow, [self.builder.ptrtoint(self._frame, _WORD), position, needed])
            self._fail_if(self.builder.icmp_signed("==", has_grown, _WORD(0)), Status.OUT_OF_MEMORY)
        self._set_length(items, needed)
        return length

    def _append(self, items: Given, value: Value) -> None:
        self._store_item(items, self._lengthen(items, _WORD(1)), value)

    def _index(self, items: Given, byte: Value, start: Value) -> Value:
        address = self._address(items, self._checked(items, start))
        count = self.builder.sub(self._describe(items, Frame.LENGTH), start)
        found = self.builder.call(self._unit.memchr, [address, self.builder.trunc(byte, ir.IntType(32)), count])
        first, place = (self.builder.ptrtoint(pointer, _WORD) for pointer in (address, found))
        self._fail_if(self.builder.icmp_unsigned("==", place, _WORD(0)), Status.OUT_OF_RANGE)
        return self.builder.add(start, self.builder.sub(place, first))

    def _truncate(self, items: Given, length: Value) -> None:
        old = self._describe(items, Frame.LENGTH)
        self._set_length(items, self.builder.select(self.builder.icmp_unsigned("<", length, old), length, old))

    def _slice(self, node: ast.expr) -> tuple[Given, Value, Value]:
        """The array, the start and the length of `a[start:end]`, which must lie within the array."""
        match node:
            case ast.Subscript(items, ast.Slice(ast.expr() as lower, ast.expr() as upper, None)):
                given, start, end = self._array(items), self._word(lower), self._word(upper)
                is_too_long = self.builder.icmp_unsigned(">", end, self._describe(given, Frame.LENGTH))
                is_reversed = self.builder.icmp_unsigned(">", start, end)
                self._fail_if(self.builder.or_(is_too_long, is_reversed), Status.OUT_OF_RANGE)
                return given, start, self.builder.sub(end, start)
        raise self._unsupported(node)

    def _extend(self, items: Given, more: ast.expr) -> None:
        source, start, count = self._slice(more)
        if source.sample.typecode != items.sample.typecode:
            raise self._unsupported(more)
        end = self._lengthen(items, count)
        size = self.builder.mul(count, _WORD(items.sample.itemsize))
        self.builder.call(self._unit.memmove, [self._address(items, end), self._address(source, start), size])

    def _slices_are_equal(self, left: ast.expr, right: ast.expr) -> Value:
        (first, first_start, count), (second, second_start, other_count) = self._slice(left), self._slice(right)
        is_as_long = self.builder.icmp_signed("==", count, other_count)
        size = self.builder.select(is_as_long, self.builder.mul(count, _WORD(first.sample.itemsize)), _WORD(0))
        addresses = [self._address(first, first_start), self._address(second, second_start)]
        difference = self.builder.call(self._unit.memcmp, [*addresses, size])
        return self.builder.and_(is_as_long, self.builder.icmp_signed("==", difference, difference.type(0)))


def _constant(value: object) -> GlobalValue | Value:
    return _WORD(int(value)) if isinstance(value, int) else GlobalValue(value)


def _item_type(items: Given) -> ir.IntType:
    return ir.IntType(8 * items.sample.itemsize)
