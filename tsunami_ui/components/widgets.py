"""Widgets whose values are stored in the workspace, and helpers for escaped text."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial, wraps
from typing import Any, NoReturn

import streamlit as st

from tsunami_core.errors import InputError
from tsunami_core.i18n.messages import _, current_language
from tsunami_ui.state.session import get_workspace

TabSpecs = Mapping[str, tuple[str, Callable[..., None]]]  # name -> (label, render function)
_UNSET = sentinel("_UNSET")


def escape_markdown(text: object) -> str:
    """Escape `text` for any Streamlit element that renders Markdown.

    Streamlit detects links and emoji codes even in escaped text, so a word joiner (U+2060) is
    inserted into them.
    """
    unlinked = re.sub(r":(?=[\w/+-]+:|//)|www(?=\.)|@(?=\w+\.)", "\\g<0>\u2060", str(text))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", unlinked)


def show_bullets(lines: Iterable[object], small: bool = False) -> None:
    if text := "\n".join(f"- {escape_markdown(line)}" for line in lines):
        (st.caption if small else st.markdown)(text)


def make_callback(function: Callable[..., Any]) -> Callable[..., None]:
    """Wrap `function` to run in the session's language and queue an `InputError` as a warning."""

    @wraps(function)
    def run_callback(*args: Any) -> None:
        workspace = get_workspace()
        current_language.set(workspace.language)
        try:
            function(*args)
        except InputError as error:
            workspace.messages.append(str(error))

    return run_callback


@contextmanager
def display_input_errors(
    controls: Mapping[str, Callable[[], None]] | None = None,
) -> Iterator[None]:
    """Catch an `InputError` and show it as a warning, with links to the Data and Model pages.

    `controls` maps a parameter to the widget that resolves an error about it.
    """
    try:
        yield
    except InputError as error:
        st.warning(escape_markdown(error), icon=":material/info:")
        if show_control := (controls or {}).get(error.parameter or ""):
            show_control()
        with st.container(horizontal=True):
            st.page_link("pages/data.py", label=_("Check the data"), icon=":material/upload_file:")
            st.page_link(
                "pages/model.py", label=_("Check the model"), icon=":material/model_training:"
            )


def as_fragment(render: Callable[..., None]) -> Callable[..., None]:
    """Wrap `render` in `st.fragment`, with the session's language and `InputError` handling."""

    @wraps(render)
    def run_fragment(*args: Any) -> None:
        current_language.set(get_workspace().language)
        with display_input_errors():
            render(*args)

    return st.fragment(run_fragment)


def stop_with_hint(message: str, page: str, link_label: str) -> NoReturn:
    """Show `message` and a link to `page`, then stop the script."""
    st.info(escape_markdown(message), icon=":material/info:")
    st.page_link(f"pages/{page}.py", label=link_label, icon=":material/arrow_forward:")
    st.stop()
    raise AssertionError("st.stop() returns only outside Streamlit")


def bind_widget(
    widget: Callable[..., Any],
    label: str,
    key: str,
    value: Any,
    on_change: Callable[[Any], object] | None = None,
    **widget_kwargs: Any,
) -> Any:
    """Show `widget` with `value`, pass changes to `on_change`, and return the current value.

    Without `on_change`, the value is stored in `Workspace.widget_values[key]`, and `value` is its
    default.
    """
    widget_values = get_workspace().widget_values
    current_value = value if on_change else widget_values.get(key, value)
    set_value = on_change or partial(widget_values.__setitem__, key)
    return _show_widget(
        widget, label, key, value=current_value, on_change=set_value, widget_kwargs=widget_kwargs
    )


def _show_widget(
    widget: Callable[..., Any],
    label: str,
    key: str,
    value: Any,
    on_change: Callable[[Any], object],
    widget_kwargs: dict[str, Any],
) -> Any:
    # Streamlit resets a widget's value when its page, label, options or limits change, so the
    # widget key includes them.
    identity = (
        st.session_state["page"],
        label,
        *map(widget_kwargs.get, ("options", "min_value", "max_value", "step")),
    )
    widget_key = f"{key}-{hash(repr(identity)):x}"
    if st.session_state.get(widget_key, _UNSET) != value:
        st.session_state[widget_key] = value
    return widget(
        label,
        key=widget_key,
        on_change=make_callback(lambda: on_change(st.session_state[widget_key])),
        **widget_kwargs,
    )


def select_one[T](
    label: str,
    key: str,
    options: Sequence[T] | Mapping[T, str],
    value: Any = _UNSET,
    on_change: Callable[[T], object] | None = None,
    widget: Callable[..., Any] = st.selectbox,
    **widget_kwargs: Any,
) -> T:
    """Show a single-choice widget and return the selected option.

    `options` is a sequence, or a mapping from options to labels. `value` and `on_change` are as in
    `bind_widget`. A selection that is not in `options` falls back to `value`, then to the first
    option.
    """
    widget_values = get_workspace().widget_values
    labels = _make_unique_labels(options, markdown=widget is not st.selectbox)
    options_by_label = {option_label: option for option, option_label in labels.items()}
    preferred = (value,) if on_change else (widget_values.get(key, _UNSET), value)
    selected = next(option for option in (*preferred, *labels) if option in labels)
    set_value = on_change or partial(widget_values.__setitem__, key)
    widget_kwargs["options"] = list(options_by_label)
    _show_widget(
        widget,
        label,
        key,
        value=labels[selected],
        on_change=lambda option_label: set_value(options_by_label[option_label]),
        widget_kwargs=widget_kwargs,
    )
    return selected


def select_segment[T](
    label: str, key: str, options: Mapping[T, str], value: Any = _UNSET, **widget_kwargs: Any
) -> T:
    return select_one(
        label, key, options, value, widget=st.segmented_control, required=True, **widget_kwargs
    )


def select_many[T](
    label: str,
    key: str,
    options: Sequence[T] | Mapping[T, str],
    value: Sequence[T] = (),
    on_change: Callable[[list[T]], object] | None = None,
    widget: Callable[..., Any] = st.multiselect,
    **widget_kwargs: Any,
) -> list[T]:
    """Like `select_one`, for multiple choices. Values that are not in `options` are dropped."""
    is_multiselect = widget is st.multiselect
    widget_values = get_workspace().widget_values
    labels = _make_unique_labels(options, markdown=not is_multiselect)
    options_by_label = {option_label: option for option, option_label in labels.items()}
    selected = [
        option
        for option in (value if on_change else widget_values.get(key, value))
        if option in labels
    ]
    set_value = on_change or partial(widget_values.__setitem__, key)
    default_kwargs = (
        {"placeholder": _("Choose…"), "select_all": False}
        if is_multiselect
        else {"selection_mode": "multi"}
    )
    widget_kwargs = default_kwargs | widget_kwargs | {"options": list(options_by_label)}
    _show_widget(
        widget,
        label,
        key,
        value=[labels[option] for option in selected],
        on_change=lambda selected_labels: set_value(
            [options_by_label[option_label] for option_label in selected_labels]
        ),
        widget_kwargs=widget_kwargs,
    )
    return selected


def _make_unique_labels[T](options: Sequence[T] | Mapping[T, str], markdown: bool) -> dict[T, str]:
    """Map each option to a unique label, because the frontend identifies options by label."""
    options_by_label: dict[str, T] = {}
    for option in options:
        label = options[option] if isinstance(options, Mapping) else str(option)
        while label in options_by_label:
            label += " ′"
        options_by_label[label] = option
    return {
        option: escape_markdown(label) if markdown else label
        for label, option in options_by_label.items()
    }


def show_cards(figures: Iterable[tuple[str, str, str]]) -> None:
    """Show a row of cards, one for each (label, value, caption) in `figures`."""
    cards = (
        "<div><span>{}</span><b>{}</b><small>{}</small></div>".format(*map(html.escape, figure))
        for figure in figures
    )
    st.html(f'<div class="cards">{"".join(cards)}</div>')


def show_tabs(key: str, labels: dict[str, str]) -> str:
    """Show a tab bar and return the selected name. Unlike `st.tabs`, it runs no hidden tabs."""
    return select_segment(key, key, labels, label_visibility="collapsed")


def select_tab(key: str, tabs: TabSpecs) -> Callable[..., None]:
    """Show a tab bar and return the render function of the selected tab."""
    selected = show_tabs(key, {name: label for name, (label, _render) in tabs.items()})
    return tabs[selected][1]


def show_download_button(
    label: str, file_name: str, get_data: Callable[[], bytes | str], **widget_kwargs: Any
) -> None:
    """Show a download button that calls `get_data` on click, in the session's language."""
    context = copy_context()
    widget_kwargs = {"icon": ":material/download:", "key": f"download-{file_name}"} | widget_kwargs
    st.download_button(
        label, lambda: context.copy().run(get_data), file_name, on_click="ignore", **widget_kwargs
    )
