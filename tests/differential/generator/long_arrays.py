"""Long arrays, of a constant length or of one that the call gives: whole statements, and loops over their elements."""

from dataclasses import replace

from syntax import FIELDS, FREE, WIDE, Block, Expression, Location, Statement, fits, leaf, opposite, pointwise

from .control import leave, sweep
from .core import Generator
from .forms import expression, opening, statement, theme
from .scope import Place, Scope, Symbol, Wanted
from .variables import assignment
from .vertical import REDUCTIONS, STENCILS

LONG_ARRAYS = theme("long-arrays", (0,) * 14 + (1, 3))
FREE_EXTENTS = theme("free-extents", (0,) * 14 + (1, 3))
PASSES = theme("passes", (0,) * 14 + (1, 4))
STRUCTS = theme("structs", (0, 0, 0, 1))

# The arguments of each length. Of an array with two dimensions, a program sees one row.
GIVEN = {
    WIDE: ("LA", "LQ", "LQ", "LF", "LC", "LN", "LP", "LM[1]", "LM[nc]"),
    FREE: ("TA", "TQ", "TQ", "TF", "TC", "TN", "TP", "TM[0]", "TM[nc]"),
}
OUTPUTS = {WIDE: "LO", FREE: "TO"}
TABLES = {WIDE: "LT", FREE: "TT"}


@opening
def declare_arguments(g: Generator, place: Place) -> None:
    if any(map(g.strength, (LONG_ARRAYS, FREE_EXTENTS, PASSES))):
        g.budget = min(g.budget, 7)  # a statement may be unrolled for each element, in each pass
    for extent, chosen in ((WIDE, LONG_ARRAYS), (FREE, FREE_EXTENTS)):
        texts = g.random.sample(GIVEN[extent], g.one_of(2, 3, 4)) if g.strength(chosen) else []
        for text in {text.partition("[")[0]: text for text in texts}.values():
            place.declare_argument(text, extent)
    for text in ("gas.amount", "soil.T", "soil.water") if g.strength(STRUCTS) else ():
        place.declare_argument(text)


def arrays_in(symbols: tuple[Symbol, ...], extent: str | None = None) -> list[Symbol]:
    return [each for each in symbols if each.is_array and each.extent and extent in (None, each.extent)]


def real_arrays(scope: Scope, extent: str, location: Location) -> list[Expression]:
    found = [each.value for each in arrays_in(scope.symbols, extent)]
    return [each for each in found if each.type == "real" and fits(each.location, location)]


def across_levels(g: Generator, scope: Scope, extent: str, location: Location, depth: int) -> Expression | None:
    """A stencil or a sweep on every element at once."""
    stencils, sweeps = bool(g.strength(STENCILS)), bool(g.strength(REDUCTIONS))
    forms: list[tuple[str, Location]] = []
    if location == "column":
        forms += [(f"{name}({{0}})", at) for name in ("column_sum", "top", "column_max") for at in FIELDS] * sweeps
    if location in FIELDS:
        forms += [("fill(shift({0}, -1), {1})", location), ("fill(shift({0}, 2), {1})", location)] * stencils
        forms += [
            ("running_maximum({0})", location),
            ("solve_tridiagonal(-1, 3 + abs({2}), 0.5, {0})", location),
        ] * sweeps
        other = "grad({0})" if location == "center" else "upwind({2}, {0}, bottom = extrapolate, top = value(0.5))"
        forms += [(other, opposite(location))] * stencils
    if location == "center" and stencils:
        forms.append(("div(upwind(f, {0}, bottom = extrapolate, top = value(0.5)))", "center"))
    if not forms:
        return None
    (template, read), scope = g.one_of(*forms), scope.vertical
    operands = (
        pointwise("({} + {})", "real", whole(g, scope, extent, read, depth), g.given_field("real", read)),
        g.defined(scope, "real", "column", 0),
        g.whole_field(scope, "real", location if location in FIELDS else read, 0),
    )
    return Expression(template, "real", location, operands, is_field=location in FIELDS)


def whole(g: Generator, scope: Scope, extent: str, location: Location, depth: int) -> Expression:
    """A real array of that length, with no undefined level."""
    single = g.defined(scope, "real", location, g.one_of(0, 1, 2))
    if depth <= 0 or g.chance(0.15):
        found = real_arrays(scope, extent, location)
        return g.recent(found) if found else pointwise(f"(zeros({extent}) + {{}})", "real", single)
    moved = across_levels(g, scope, extent, location, depth - 1) if g.chance(0.4) else None
    if moved:
        return moved
    a, b = (whole(g, scope, extent, location, depth - 1) for _ in range(2))
    return g.one_of(
        pointwise("({} + {})", "real", a, b),
        pointwise("({} - {})", "real", a, single),
        pointwise("({} * {})", "real", single, a),
        pointwise("({} * bounded({}))", "real", a, b),
        pointwise("exp(bounded({}))", "real", a),
        pointwise("({} / positive(sum({})))", "real", a, b),
        pointwise("max({}, {})", "real", a, single),
        pointwise("ifelse(({} > {}), {}, 0.5)", "real", a, single, b),
        pointwise("ifelse(({} > 0), {}, {})", "real", single, a, b),
        pointwise("({} - {}[0])", "real", a, b),
    )


def long_targets(place: Place) -> list[Symbol]:
    return [each for each in arrays_in(place.targets) if each.value.type == "real"]


def some_extent(g: Generator) -> str:
    return g.weighted(
        (g.strength(LONG_ARRAYS) + g.strength(PASSES), lambda: WIDE), (g.strength(FREE_EXTENTS), lambda: FREE)
    )


@statement(3, LONG_ARRAYS, when=long_targets)
@statement(3, FREE_EXTENTS, when=long_targets)
def whole_assignment(g: Generator, place: Place) -> Block:
    target = g.recent(long_targets(place))
    name, location = target.value.template, target.value.location
    if g.chance(0.1):
        return (Statement(f"{name.partition('[')[0]} = {{}}", (g.defined(place.scope, "real", location, 1),)),)
    value = whole(g, place.scope, target.extent, location, g.size())
    if location == "center" and place.only is None and target.value.is_field and g.chance(0.15):
        return (Statement(f"relax_all({{}}, {name})", (value,)),)
    return (Statement(f"{name} {g.one_of('=', '+=', '-=')} {{}}", (value,)),)


@statement(1.5, LONG_ARRAYS)
@statement(1.5, FREE_EXTENTS)
def long_variable(g: Generator, place: Place) -> Block:
    name, extent, location = g.fresh("v"), some_extent(g), g.some_location(place)
    head = g.one_of(f"let {name}", f"var {name}", f"var {name}: real {location}[{extent}]")
    is_annotated = ":" in head
    value = g.defined(place.scope, "real", location, 1) if is_annotated else whole(g, place.scope, extent, location, 2)
    declared = Expression(name, "real", location, is_field=is_annotated and location in FIELDS)
    place.declare(
        declared, is_target=head.startswith("var") and not (place.only and extent == FREE), is_array=True, extent=extent
    )
    return (Statement(f"{head} = {{}}", (value,)),)


@statement(0.7, LONG_ARRAYS, when=lambda place: place.depth == 0)
@statement(0.7, FREE_EXTENTS, when=lambda place: place.depth == 0)
def long_output(g: Generator, place: Place) -> Block:
    extent = some_extent(g)
    value = whole(g, place.scope, extent, "center", 2) if g.chance(0.6) else g.defined(place.scope, "real", "center", 0)
    if all(each.value.template != OUTPUTS[extent] for each in place.scope.symbols):
        place.declare(leaf(OUTPUTS[extent], "real", "center"), is_target=True, is_array=True, extent=extent)
    return (Statement(f"{OUTPUTS[extent]} = {{}}", (value,)),)


@expression("real", 0.3, LONG_ARRAYS)
@expression("real", 0.3, FREE_EXTENTS)
def contracted(g: Generator, wanted: Wanted) -> Expression:
    extent = some_extent(g)
    a, b = (whole(g, wanted.scope, extent, wanted.location, g.one_of(0, 1)) for _ in range(2))
    k = g.index(wanted.scope, wanted.location)
    return g.one_of(
        pointwise("sum({})", "real", a), pointwise("dot({}, {})", "real", a, b), pointwise("{}[{} * 3]", "real", a, k)
    )


def counters_in(scope: Scope) -> list[Symbol]:
    return [each for each in scope.symbols if each.extent and not each.is_array]


@expression("real", 6, when=lambda wanted: counters_in(wanted.scope) and wanted.location != "scalar")
def spectral(g: Generator, wanted: Wanted) -> Expression:
    """Neighbouring passes read neighbouring entries, of a row that differs from point to point."""
    counter = g.recent(counters_in(wanted.scope))
    own = f"{TABLES.get(counter.extent, 'sheet')}[{{}}, {counter.value}]"
    template = g.one_of(own, own, own, f"sheet[{{}}, {counter.value} + count - 5]", f"row[{counter.value} + {{}}]")
    value = pointwise(template, "real", g.index(wanted.scope, wanted.location))
    return replace(value, location="column") if value.location == "scalar" else value


@expression("real", 1, STRUCTS, when=lambda wanted: wanted.location != "scalar")
def member_table(g: Generator, wanted: Wanted) -> Expression:
    template = g.one_of("gas.k[{}, 2]", "gas.lines[{}]", "sum(gas.k[{}])")
    value = pointwise(template, "real", g.index(wanted.scope, wanted.location))
    return replace(value, location="column") if value.location == "scalar" else value


def outside_long_loops(place: Place) -> bool:
    return not counters_in(place.scope)


def store_at_counter(g: Generator, place: Place, target: Symbol, counter: str) -> Statement:
    value = g.defined(place.scope, target.value.type, target.value.location, g.size())
    return Statement(f"{target.value}[{counter}] {g.one_of('=', '=', '-=')} {{}}", (value,))


@statement(2, LONG_ARRAYS, when=outside_long_loops, nests=True)
@statement(2, FREE_EXTENTS, when=outside_long_loops, nests=True)
def long_loop(g: Generator, place: Place) -> Block:
    """Its passes may depend on each other in any way."""
    name, extent, inner = g.fresh("i"), some_extent(g), place.under("scalar")
    inner.break_at = place.only or "column"
    inner = inner.under(place.only) if place.only else inner
    inner.enter_loop()
    arrays = [each.value for each in arrays_in(place.scope.symbols, extent)]
    if arrays and g.chance(0.2):
        subject = g.one_of(*arrays)
        inner.declare(replace(subject, template=name))
        return (Statement(f"for {name} in {subject}", body=g.block(inner) + assignment(g, inner)),)
    head = g.one_of(*["range(N)"] * 3, "range(1, N)", "range(N - 1, -1, -1)", "range(0, N, 2)").replace("N", extent)
    inner.declare_counter(name, "scalar", extent)
    body = g.block(inner)
    for target in arrays_in(inner.targets, extent):
        if g.chance(0.6):
            body += (store_at_counter(g, inner, target, g.one_of(*[name] * 4, f"{name} + count - 2")),)
    body += assignment(g, inner) + (leave(g, inner) if g.chance(0.15) else ())
    return (Statement(f"for {name} in {head}", body=body),)


@statement(2, PASSES, when=lambda place: outside_long_loops(place) and place.only is None, nests=True)
def independent_passes(g: Generator, place: Place) -> Block:
    """Each pass adds to sums that none reads, and changes arrays only at its own index."""
    name, band, extent = g.fresh("i"), g.fresh("i"), some_extent(g)
    sums = g.random.sample(place.real_targets(), min(len(place.real_targets()), g.one_of(1, 1, 2, 3)))
    has_bands = g.chance(0.4)
    stored = [each for each in arrays_in(place.targets, extent) if g.chance(0.5)]
    own_index = g.one_of(name, name, name, f"{name} + count - 2")
    unread = {*sums, *(each.value for each in stored)}
    inner = place.under("scalar")
    inner.scope = Scope(tuple(each for each in place.scope.symbols if each.value not in unread))
    inner.targets, inner.break_at = (), None
    if has_bands:
        inner.declare_counter(band, "scalar")
    inner.declare_counter(name, "scalar", "a band" if has_bands else extent)
    for array in arrays_in(place.scope.symbols, extent):
        if array.value not in unread or array in stored:
            inner.declare(replace(array.value, template=f"{array.value}[{own_index}]"))
    body = g.block(inner) + (sweep(g, inner) if g.chance(0.6) else ())
    for total in sums:
        added = Statement(f"{total} += {{}}", (g.defined(inner.scope, "real", total.location, g.size()),))
        condition = g.defined(inner.scope, "bool", total.location, 1)
        body += (Statement("if {}", (condition,), (added,)) if g.chance(0.15) else added,)
    stores = tuple(store_at_counter(g, inner, target, own_index) for target in stored)
    repeats = g.one_of("count", "nc") if stores and g.chance(0.25) else None
    body += (Statement(f"for {g.fresh('i')} in range({repeats})", body=stores),) if repeats else stores
    for array in arrays_in(place.targets, extent) if has_bands else ():
        if array not in stored and array.value.type == "real" and g.chance(0.5):
            body += (
                Statement(f"{array.value}[{band}] += {{}}", (g.defined(inner.scope, "real", array.value.location, 1),)),
            )
    if not has_bands:
        return (Statement(f"for {name} in range({extent})", body=body),)
    passes = Statement(f"for {name} in range(counts[{band}], 4 * counts[{band} + 1])", body=body)
    return (Statement(f"for {band} in range(len(counts))", body=(passes,)),)
