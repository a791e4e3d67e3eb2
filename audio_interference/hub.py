"""The Hugging Face Hub: pinned revisions and single-file downloads, from the cache when offline."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from audio_interference.errors import UserError, describe

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@contextmanager
def _explaining(name: str, kind: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError:
        raise UserError(f"{name} is gated. Accept its terms on the Hub, then run `hf auth login`") from None
    except errors.RevisionNotFoundError:
        raise UserError(f"{name} has no such revision. Check what follows the @") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UserError(
            f"{name} is neither a local path nor a {kind} on the Hub. "
            "Check the spelling, or run `hf auth login` if it is private"
        ) from None
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise UserError(
            f"cannot get the {kind} {name} from the Hub ({describe(error)[:200]}). "
            "Check the name and the connection, or give a local path"
        ) from error


def resolve_commit(name: str, revision: str | None, kind: str) -> str:
    from huggingface_hub import resolve_revision

    with _explaining(name, kind):
        return str(resolve_revision(name, repo_type=kind, revision=revision).resolved)


def download_model(name: str, commit: str, patterns: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download

    with _explaining(name, "model"):
        return Path(snapshot_download(name, revision=commit, allow_patterns=list(patterns)))


@dataclass(frozen=True)
class HubDataset:
    name: str
    revision: str

    def list_files(self) -> list[str]:
        from huggingface_hub import get_cached_repo_tree, snapshot_download
        from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

        with _explaining(self.name, "dataset"), disable_progress_bars():
            # A snapshot caches the whole listing, so an offline run still knows every shard of a split.
            snapshot_download(self.name, repo_type="dataset", revision=self.revision, allow_patterns="README.md")
            tree = get_cached_repo_tree(self.name, repo_type="dataset", revision=self.revision)
            return [file.path for file in tree]

    def fetch(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download

        with _explaining(self.name, "dataset"):
            return Path(hf_hub_download(self.name, file, repo_type="dataset", revision=self.revision))
