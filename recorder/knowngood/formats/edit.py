"""Setting or deleting one key of a file, with its comments and layout kept."""

import copy
from collections.abc import Iterator

from knowngood.formats.edit_request import Action, EditRequest
from knowngood.formats.formats import Unparsable, handler, locate, parse
from knowngood.formats.layout import KeyPath, Node, same, value_of
from knowngood.formats.splices import apply, with_line_feeds
from knowngood.model.errors import KnowngoodError
from knowngood.model.policy import Format
from knowngood_filters.model import Value

# A container is edited member by member, so that its comments stay. Each of those edits parses the file.
_MOST_CHARACTERS_PARSED = 5_000_000


def set_key(text: str, format: Format, path: KeyPath, value: Value, *, insert: bool = False) -> str:
    """The text with `value` at `path`. Missing maps are made; `insert` makes room in a list."""
    root = _root(text, format)
    depth = next((depth for depth in range(len(path) + 1) if not (root and root.find(path[:depth]))), None)
    if depth is None and not (insert and path and isinstance(path[-1], int)):
        return _replace(text, format, path, value)
    depth = len(path) if depth is None else depth
    for segment in reversed(path[depth:]):
        if isinstance(segment, int) and segment:
            raise _cannot("its list is too short")
        value = [value] if isinstance(segment, int) else {segment: value}
    parent = root.find(path[: depth - 1]) if root and depth else None
    if parent is None:
        return edit_once(text, format, "replace", (), value)
    if value_of(parent) is None:
        # A YAML key with nothing after it, which is how people write an empty map or list.
        last = path[depth - 1]
        return edit_once(text, format, "replace", path[: depth - 1], [value] if last == 0 else {last: value})
    return edit_once(text, format, "add", path[:depth], value)


def delete_key(text: str, format: Format, path: KeyPath) -> str:
    """The text without what stands at `path`, if anything does."""
    if not path:
        raise _cannot("it is the whole file")
    # Deleting a key can bring an overridden one of the same name to light.
    while (root := _root(text, format)) and root.find(path):
        text = edit_once(text, format, "delete", path, None)
        if isinstance(path[-1], int):
            break
    return text


def _cannot(why: str) -> KnowngoodError:
    return KnowngoodError(f"the key cannot be edited in place: {why}", "Restore the whole file instead.")


def _root(text: str, format: Format) -> Node | None:
    if format == "text":
        raise _cannot("the file has no keys")
    return locate(with_line_feeds(text), format).root


def _replace(text: str, format: Format, path: KeyPath, value: Value) -> str:
    root = _root(text, format)
    steps = list(_steps(value_of(root and root.find(path)), value, path))
    if len(steps) > 1 and len(steps) * len(text) > _MOST_CHARACTERS_PARSED:
        steps = [("replace", path, value)]
    for action, where, new in steps:
        text = (
            delete_key(text, format, where)
            if action == "delete"
            else edit_once(text, format, action, where, new)
        )
    return text


def _steps(old: Value, new: Value, path: KeyPath) -> Iterator[tuple[Action, KeyPath, Value]]:
    """The small edits that turn one value into another."""
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in new.items():
            if name in old:
                yield from _steps(old[name], value, (*path, name))
            else:
                yield "add", (*path, name), value
        yield from (("delete", (*path, name), None) for name in old if name not in new)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_steps(list(old), list(new), path)
    else:
        yield "replace", path, new


def _list_steps(old: list[Value], new: list[Value], path: KeyPath) -> Iterator[tuple[Action, KeyPath, Value]]:
    while old and new and same(old[-1], new[-1]):
        del old[-1], new[-1]
    for index, value in enumerate(new):
        if index < len(old):
            yield from _steps(old[index], value, (*path, index))
        else:
            yield "add", (*path, index), value
    yield from (("delete", (*path, len(new)), None) for _ in old[len(new) :])


def edit_once(text: str, format: Format, action: Action, path: KeyPath, value: Value) -> str:
    """Makes one edit, in the first way that parses to the intended value."""
    plain = with_line_feeds(text)
    root = locate(plain, format).root
    if root and (shared := _shared_part(root, action, path)) is not None:
        # Only this use of an alias or a merge is to change, so it is written out.
        whole = _edited(copy.deepcopy(value_of(root.find(shared))), action, path[len(shared) :], value)
        parent = root.find(shared[:-1])
        is_new = parent and parent.entries and shared and parent.entries[str(shared[-1])].inherited
        action, path, value = "add" if is_new else "replace", shared, whole
    parent = root.find(path[:-1]) if root and path else None
    request = EditRequest(action, plain, path, value, parent and parent.opened(), root and root.find(path))
    expected = _expected(request, root)
    for splices in handler(format).edit(request):
        edited = apply(text, splices)
        try:
            result = _as_written(_root(edited, format))
        except Unparsable:
            continue
        if same(result, expected) or (result is None and expected in ({}, [])):
            return edited
    return _edit_parent(text, format, request)


def _edit_parent(text: str, format: Format, request: EditRequest) -> str:
    """Makes the edit by writing its whole container anew, if that loses no comment."""
    if len(request.path) > 1:
        whole = _edited(
            copy.deepcopy(value_of(request.parent)), request.action, request.path[-1:], request.value
        )
        edited = edit_once(text, format, "replace", request.path[:-1], whole)
        if parse(edited, format).lines == parse(text, format).lines:
            return edited
    raise _cannot(f"the value has no such spelling in this {format} file")


def _shared_part(root: Node, action: Action, path: KeyPath) -> KeyPath | None:
    """The shortest start of the path that is written elsewhere in the file."""
    node: Node | None = root
    for depth, segment in enumerate(path):
        if node is None or node.alias_of:
            return path[:depth] if node else None
        entry = (node.opened().entries or {}).get(str(segment))
        if entry and entry.inherited:
            return path[: depth if action == "delete" and depth == len(path) - 1 else depth + 1]
        node = node.child(segment)
    return None


def _as_written(node: Node | None) -> Value:
    """The value without what aliases and merges bring in: they follow their anchor, as the author meant."""
    if node is None or node.alias_of:
        return node and "*alias"
    if node.entries is not None:
        return {name: _as_written(entry.node) for name, entry in node.entries.items() if not entry.inherited}
    return node.value if node.items is None else [_as_written(item) for item in node.items]


def _expected(request: EditRequest, root: Node | None) -> Value:
    action, path, value = request.action, request.path, request.value
    if action == "delete" and request.parent:
        for entry in request.parent.shadowed or ():
            if entry.keys[0].text == path[-1]:
                action, value = "replace", _as_written(entry.node)
    return _edited(copy.deepcopy(_as_written(root)), action, path, value)


def _edited(whole: Value, action: Action, path: KeyPath, value: Value) -> Value:
    if not path:
        return value
    container, last = whole, path[-1]
    for segment in path[:-1]:
        container = container[segment]
    if not isinstance(container, list if isinstance(last, int) else dict):
        raise _cannot("something else stands where its map or list should be")
    if action == "delete":
        del container[last]  # type: ignore[arg-type]
    elif action == "add" and isinstance(container, list) and isinstance(last, int):
        if not 0 <= last <= len(container):
            raise _cannot("its list is too short")
        container.insert(last, value)
    else:
        container[last] = value  # type: ignore[index]
    return whole
