import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from qtrigger.core.errors import InputError, ToolError
from qtrigger.events.download import DATA_SETS, DataSet, address, fetch

CONTENTS = {"first.h5": bytes(range(256)) * 40, "second.h5": b"second file"}
CATALOGUE = {
    file.removesuffix(".h5"): DataSet(file, 1, hashlib.md5(content).hexdigest()) for file, content in CONTENTS.items()
}


class Handler(BaseHTTPRequestHandler):
    """Serves CONTENTS under /good/, and spoils them in the way that any other folder's name says."""

    def do_GET(self):
        self.server.requested.append(self.path)
        _, behaviour, file = self.path.split("/")
        if behaviour == "absent":
            self.send_error(404)
            return
        content = CONTENTS[file]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"good": content, "altered": content[::-1], "truncated": content[:5000]}[behaviour])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requested, server.url = [], f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.mark.parametrize("ending", ["", "/"])
def test_files_arrive_whole_in_a_new_folder_and_in_the_order_asked(server, tmp_path, ending):
    folder = tmp_path / "new" / "data"
    paths = fetch(["second", "first"], folder, f"{server.url}/good{ending}", CATALOGUE)
    assert paths == [folder / "second.h5", folder / "first.h5"]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == CONTENTS


def test_a_download_shows_its_progress(server, tmp_path, capsys):
    fetch(["first"], tmp_path, f"{server.url}/good", CATALOGUE)
    assert "100%" in capsys.readouterr().err


def test_a_good_file_is_not_fetched_again(server, tmp_path):
    for _ in range(2):
        assert fetch(["first"], tmp_path, f"{server.url}/good", CATALOGUE) == [tmp_path / "first.h5"]
    assert server.requested == ["/good/first.h5"]


def test_a_file_with_another_checksum_is_never_replaced(server, tmp_path):
    (tmp_path / "first.h5").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"first\.h5 is already there with the checksum"):
        fetch(["first"], tmp_path, f"{server.url}/good", CATALOGUE)
    assert (tmp_path / "first.h5").read_bytes() == b"mine"
    assert server.requested == []


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("altered", "its checksum is not"), ("absent", "answered 404"), ("truncated", "cut short")],
)
def test_a_failed_download_names_the_file_and_cause_and_leaves_nothing(server, tmp_path, behaviour, cause):
    with pytest.raises(ToolError, match=rf"could not fetch first\.h5 .*{cause}"):
        fetch(["first"], tmp_path, f"{server.url}/{behaviour}", CATALOGUE)
    assert list(tmp_path.iterdir()) == []


def test_no_connection_names_the_file_and_leaves_nothing(tmp_path):
    # A port that is held but not listened on refuses connections, and nothing else can take it meanwhile.
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(ToolError, match=r"first\.h5 .*no connection"):
            fetch(["first"], tmp_path, f"http://127.0.0.1:{held.getsockname()[1]}", CATALOGUE)
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_name_is_refused_before_anything_is_fetched(server, tmp_path):
    with pytest.raises(InputError, match=r"no data set 'third'\. Choose from first, second"):
        fetch(["first", "third"], tmp_path, f"{server.url}/good", CATALOGUE)
    assert server.requested == []


def test_a_mirror_must_be_a_web_address(server, tmp_path):
    with pytest.raises(InputError, match="starts with http://"):
        fetch(["first"], tmp_path, server.url.removeprefix("http://"), CATALOGUE)


def test_a_folder_that_cannot_be_made_is_named(server, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match=r"cannot keep first\.h5 in .*taken"):
        fetch(["first"], tmp_path / "taken", f"{server.url}/good", CATALOGUE)


def test_the_default_address_is_the_file_in_its_zenodo_record():
    expected = "https://zenodo.org/records/5046428/files/background_for_training.h5"
    assert address(DATA_SETS["background"], None) == expected
