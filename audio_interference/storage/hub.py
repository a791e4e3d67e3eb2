"""The Hugging Face Hub: pinned downloads, from the cache when offline, and dataset uploads."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from audio_interference.storage import hub_outage
from audio_interference.storage.hub_outage import cache_only as cache_only
from audio_interference.terminal.errors import UserError, describe

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_written_to: set[str] = set()  # an upload must build on the latest commit, and never on a cached one


def is_offline() -> bool:
    from huggingface_hub import is_offline_mode

    return is_offline_mode()


def prefetch_advice(name: str, revision: str | None, kind: str) -> str:
    command = f"hf download {name}"
    if kind != "model":
        command += f" --repo-type {kind}"
    if revision:
        command += f" --revision {revision}"
    return f"With a network and the same HF_HOME, run `{command}`"


def not_cached(name: str, revision: str | None, kind: str, part: str | None = None) -> UserError:
    missing = f"{part} of the {kind} {name}" if part else f"the {kind} {name}"
    return UserError(f"HF_HUB_OFFLINE is set, and the cache lacks {missing}. {prefetch_advice(name, revision, kind)}")


@contextmanager
def _explaining(name: str, revision: str | None, kind: str, part: str | None = None) -> Iterator[None]:
    from huggingface_hub import errors

    hub_outage.limit_waits()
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
        if is_offline():
            raise not_cached(name, revision, kind, part) from error
        remedy = "Check the name and the connection"
        if hub_outage.is_outage(error):
            remedy = "Check the connection, try again later"
        raise UserError(
            f"cannot get the {kind} {name} from the Hub ({_without_token(error)}). {remedy}, or give a local path"
        ) from error


def resolve_commit(name: str, revision: str | None, kind: str) -> str:
    """Where the Hub cannot tell and the cache can, the process goes on offline."""
    cached = None
    with suppress(Exception):  # `_explaining` names the cause below, if it matters
        cached = None if _written_to else _cached_commit(name, revision, kind)
    if cached and hub_outage.was_noticed_here():
        return cached
    with hub_outage.asking_again(), _explaining(name, revision, kind):
        if is_offline():
            return _cached_commit(name, revision, kind)
        try:
            return _latest_commit(name, revision, kind)
        except Exception as error:
            if not cached or not hub_outage.is_outage(error):
                raise
            status = getattr(getattr(error, "response", None), "status_code", None)
            hub_outage.go_offline(f"HTTP {status}" if status else _without_token(error))
            return cached


def _latest_commit(name: str, revision: str | None, kind: str) -> str:
    from huggingface_hub import repo_info, resolve_revision

    try:
        repo_info(name, repo_type=kind, revision=revision)  # `resolve_revision` would hide an outage from us
    except Exception as error:
        if hub_outage.is_outage(error):
            raise
    return str(resolve_revision(name, repo_type=kind, revision=revision).resolved)


def _cached_commit(name: str, revision: str | None, kind: str) -> str:
    from huggingface_hub import resolve_revision

    commit = str(resolve_revision(name, repo_type=kind, revision=revision, local_files_only=True).resolved)
    _cached_snapshot(name, commit, kind)  # knowing a commit does not mean having its files
    return commit


def _cached_snapshot(name: str, commit: str, kind: str) -> Path:
    """The folder with whichever of the commit's files are cached."""
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(name, repo_type=kind, revision=commit, ignore_patterns="*", local_files_only=True))


def download_model(name: str, commit: str, patterns: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download

    with _explaining(name, commit, "model", " or ".join(patterns)):
        folder = Path(snapshot_download(name, revision=commit, allow_patterns=list(patterns)))
    for pattern in patterns:
        # The library notices a missing file only if the cache has the repository's listing.
        if is_offline() and not any(folder.glob(pattern)):
            raise not_cached(name, commit, "model", pattern)
    return folder


def download_file(name: str, file: str) -> Path:
    """From a repository of many models, which is too large to fetch whole."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(name, file), str):
        return Path(cached)
    with hub_outage.asking_again():
        if is_offline():
            raise UserError(
                f"HF_HUB_OFFLINE is set, and the cache lacks {file} of {name}. "
                f"With a network and the same HF_HOME, run `hf download {name} --include '{file}*'`"
            )
        with _explaining(name, None, "model"):
            return Path(hf_hub_download(name, file))


@dataclass(frozen=True)
class HubDataset:
    name: str
    revision: str

    def list_files(self) -> list[str]:
        from huggingface_hub import get_cached_repo_tree, snapshot_download
        from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

        with _explaining(self.name, self.revision, "dataset", "the list of files"), disable_progress_bars():
            if not is_offline():
                # A snapshot caches the whole listing, so an offline run still knows every shard of a split.
                snapshot_download(self.name, repo_type="dataset", revision=self.revision, allow_patterns="README.md")
            tree = get_cached_repo_tree(self.name, repo_type="dataset", revision=self.revision)
            return [file.path for file in tree]

    def has_cached(self, file: str) -> bool:
        return (_cached_snapshot(self.name, self.revision, "dataset") / file).exists()

    def fetch(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download

        with _explaining(self.name, self.revision, "dataset", file):
            return Path(hf_hub_download(self.name, file, repo_type="dataset", revision=self.revision))

    def commit(self, message: str, additions: dict[str, Path | bytes]) -> None:
        """All or nothing, and only if no one else has changed the repository since `revision`."""
        from huggingface_hub import CommitOperationAdd, create_commit

        added = [CommitOperationAdd(path, content) for path, content in additions.items()]
        try:
            create_commit(self.name, added, commit_message=message, repo_type="dataset", parent_commit=self.revision)
        except Exception as error:
            raise UserError(f"the upload to {self.name} failed ({_without_token(error)})") from None


def writable_name(name: str) -> str:
    """The full name of a repository, after checking its form and the token."""
    from huggingface_hub import errors, get_token, whoami
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name)
    except errors.HFValidationError:
        raise UserError(
            f"--repo_name {name!r} is not valid. Write USER/NAME, with letters, digits, - _ and ."
        ) from None
    login = "Run `hf auth login` or set HF_TOKEN, with a token that can write, or use --output_dir instead"
    if not get_token():
        raise UserError(f"--repo_name needs a Hub token. {login}")
    _written_to.add(name)
    hub_outage.limit_waits()
    try:
        account = whoami()
    except Exception as error:
        raise UserError(f"the Hub did not accept the token ({_without_token(error)}). {login}") from None
    if account.get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise UserError(f"the Hub token can only read. {login}")
    return name if "/" in name else f"{account['name']}/{name}"


def ensure_dataset(name: str, private: bool) -> bool:
    """Create the repository if it is missing. Return whether it is private."""
    from huggingface_hub import create_repo, dataset_info

    try:
        create_repo(name, repo_type="dataset", private=private, exist_ok=True)
        return bool(dataset_info(name).private)
    except Exception as error:
        raise UserError(f"cannot create {name} ({_without_token(error)}). Check that the account is yours") from None


def staging_folder(name: str) -> Path:
    from huggingface_hub import cached_assets_path

    return cached_assets_path("audio-interference", "uploads", name)


def speech_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "audio-interference", "speech")


def digest_folder() -> Path:
    return speech_folder().with_name("digests")


def _without_token(error: Exception) -> str:
    from huggingface_hub import get_token

    text = describe(error).replace(get_token() or "\0", "***")
    return re.sub(r"(https?://[^\s?]*)\?\S*", r"\1", text)[:300]  # upload addresses are signed
