"""Find a corpus's file: where the user says, beside its TOML file, in TEXTDA_DATA, in the cache, or by download."""

from pathlib import Path

from textda.data.corpora.corpus import Corpus, Layout
from textda.data.corpora.download import download
from textda.data.corpora.reuters import SGML_FILES
from textda.errors import TextdaError
from textda.locations import cache_folder, data_folder


def locate(corpus: Corpus, layout: Layout, data: Path | None = None) -> Path:
    """Return the path of the file that `layout` names.

    `data` is a file or folder that the user named. With one, no other store is tried and nothing is downloaded.
    """
    definition = corpus.definition
    subfolder = definition.folder or corpus.name
    cached = cache_folder() / "corpora" / subfolder
    if data is not None and not data.exists():
        raise TextdaError(f"--data names {data}, which does not exist. Check the path.")
    if data is not None and data.is_file() and len({each.file for each in definition.layouts()}) == 1:
        return data
    beside = [corpus.path.parent] if corpus.path else []
    if data is not None:
        folders = [data, data / subfolder, *beside]
    else:
        store = data_folder()
        folders = [*beside, *([store / subfolder, store] if store else []), cached]
    for folder in folders:
        if (folder / layout.file).exists():
            return folder / layout.file
        if layout.format == "reuters21578" and any(folder.glob(SGML_FILES)):
            return folder

    problem = f"Cannot find {layout.file}, of the corpus {corpus.name!r}" + (
        f", in {data.absolute()}." if data else "."
    )
    if definition.download and data is None:
        try:
            return download(definition.download.urls, definition.download.sha256, cached / Path(layout.file).name)
        except TextdaError as error:
            problem = str(error)
    if definition.obtain:
        steps = definition.obtain.strip().replace("{here}", str(beside[0] if beside else "."))
        mend = f"{steps}\nPut the file in {cached} or in $TEXTDA_DATA/{subfolder}"
    else:
        mend = f"Put it beside {corpus.path}"
    raise TextdaError(f"{problem}\n{mend}, or name its place with --data.")
