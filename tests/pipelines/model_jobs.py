"""Runs pipelines on small documents, as a worker would."""

import asyncio
import io
import json
import pickle
import tempfile
from contextlib import aclosing, nullcontext
from pathlib import Path

import docx

from apostil.pipelines import definition
from apostil.pipelines.runners import COPY, REPORT, Executor, InputFile, RunInput, RunOptions, TokenUsage, run


def word(*parts):
    """A text is a paragraph, or after "# " a heading. A list of rows is a table."""
    document = docx.Document()
    document.core_properties.author = ""
    for part in parts:
        if isinstance(part, list):
            table = document.add_table(0, len(part[0]))
            for row in part:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
        elif part.startswith("# "):
            document.add_heading(part[2:])
        else:
            document.add_paragraph(part)
    document.save(data := io.BytesIO())
    return data.getvalue()


class Elsewhere(Executor):
    """Passes work and results as it would to another process, and notes the progress."""

    def __init__(self):
        self.reports = []
        super().__init__(lambda stage, progress: self.reports.append((stage, progress)))

    async def call(self, work, progress, args, kwargs):
        work, args = pickle.loads(pickle.dumps((work, args)))
        return pickle.loads(pickle.dumps(await super().call(work, progress, args, kwargs)))


class Job:
    """`pipeline` is the id of a shipped one, or a definition's fields. `supporting` is bytes by file name."""

    def __init__(self, pipeline, document, supporting=None, **options):
        fields = definition.shipped()[pipeline].as_data() if isinstance(pipeline, str) else pipeline
        self.definition = definition.from_data({"id": "test"} | fields)
        self.files, self.options = {"document": document, **(supporting or {})}, RunOptions(**options)
        self.executor, self.usage = Elsewhere(), TokenUsage()

    async def run(self, model):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            inputs = [InputFile(filename, folder / filename) for filename in self.files]
            for file in inputs:
                file.path.write_bytes(self.files[file.filename])
            run_input = RunInput(self.definition, inputs[0], folder, inputs[1:], self.options)
            self.result = await run(run_input, self.executor, model, self.usage)
            self._collect(folder)
        return self.report

    def finish(self, model=None):
        async def once():
            async with aclosing(model) if model else nullcontext():
                return await self.run(model)

        return asyncio.run(once())

    def _collect(self, folder):
        self.left = {path.name: path.read_bytes() for path in folder.iterdir() if path.name not in self.files}
        self.artefacts = {artefact.name: self.left[artefact.file] for artefact in self.result.artefacts}
        self.report, self.copy = json.loads(self.artefacts[REPORT]), self.artefacts.get(COPY)
