"""Logs on standard error: lines for a terminal, JSON for anything else."""

import logging
import sys

import structlog


def configure(level: str) -> None:
    stamping: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*stamping, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=stamping))
    # Below warnings, libraries log URLs, which may be signed, and messages, which may hold a document.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
