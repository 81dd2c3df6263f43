"""Download the ADC2021 data set (Govorkova et al., Sci. Data 9:118)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qtrigger.core.errors import InputError, ToolError


@dataclass(frozen=True)
class DataSet:
    """One file of a Zenodo record."""

    file: str
    record: int
    md5: str


# The records and checksums come from third-party listings and were never checked against Zenodo.
DATA_SETS: Mapping[str, DataSet] = {
    "background": DataSet("background_for_training.h5", 5046428, "08cb4801229f9d480567f8d3f5cac134"),
    "a4l": DataSet("Ato4l_lepFilter_13TeV_filtered.h5", 7152590, "8735ed96a96c39dd13fde7d5f7c85967"),
    "h0": DataSet("hToTauTau_13TeV_PU20_filtered.h5", 7152614, "b66e930ca0e5d5841ae9de43dea7f839"),
    "hch": DataSet("hChToTauNu_13TeV_PU20_filtered.h5", 7152617, "5e01840e4669632769951f51c483e344"),
    "lq": DataSet("leptoquark_LOWMASS_lepFilter_13TeV_filtered.h5", 7152599, "ecd9750e5c51aef54918689eec1e7415"),
}


def fetch(
    names: Sequence[str], folder: Path, mirror: str | None = None, catalogue: Mapping[str, DataSet] = DATA_SETS
) -> list[Path]:
    """Bring the named data sets into `folder`, from Zenodo or from a `mirror` that holds the files by name.

    A file appears whole or not at all. One that is already there is checked, and is neither fetched again nor replaced.
    """
    for name in names:
        if name not in catalogue:
            raise InputError(f"there is no data set {name!r}. Choose from {', '.join(catalogue)}.")
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise InputError(f"the mirror must be a URL that starts with http:// or https://, not {mirror!r}.")
    return [fetch_file(catalogue[name], folder, mirror) for name in names]


def address(data_set: DataSet, mirror: str | None) -> str:
    base = f"https://zenodo.org/records/{data_set.record}/files" if mirror is None else mirror.rstrip("/")
    return f"{base}/{data_set.file}"


def fetch_file(data_set: DataSet, folder: Path, mirror: str | None) -> Path:
    # Importing these takes a while, and no other command needs them.
    import pooch
    import requests

    path, url = folder / data_set.file, address(data_set, mirror)
    failed = f"could not fetch {data_set.file} from {url}"
    try:
        if not path.exists():
            pooch.retrieve(url, f"md5:{data_set.md5}", data_set.file, folder, progressbar=True)
        # Left to itself, pooch would overwrite a file that differs, and it may be the user's own.
        elif (found := pooch.file_hash(str(path), "md5")) != data_set.md5:
            raise InputError(
                f"{path} is already there with the checksum {found}, not {data_set.md5}. "
                "Move it away, or fetch into another folder."
            )
    except requests.HTTPError as error:
        answer = str(error).partition(" for url")[0]
        raise ToolError(f"{failed}: the server answered {answer}. Try again later, or use a mirror.") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise ToolError(f"{failed}: the transfer was cut short, and nothing was kept. Try again.") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise ToolError(f"{failed}: no connection ({error}). Check the network, or use a mirror.") from error
    except requests.RequestException as error:
        raise InputError(f"{failed}: {error}") from error
    except ValueError as error:
        raise ToolError(
            f"{failed}: its checksum is not {data_set.md5}, so it was not kept. Try again, or use a mirror."
        ) from error
    except OSError as error:
        raise InputError(f"cannot keep {data_set.file} in {folder}: {error}. Choose another folder.") from error
    return path
