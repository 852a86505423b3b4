"""URLs, against a little S3 on loopback. Every call gives its endpoint and credentials, so nothing else is asked."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import striate
from distributed import get_task_stream

CREDENTIALS = {"access_key_id": "DUMMYKEYID", "secret_access_key": "dummy-secret", "session_token": "dummy-token"}
SQL = "SELECT year, SUM(item.qty) AS units FROM t WHERE country <> 'US' GROUP BY 1 ORDER BY 1"


class Bucket(BaseHTTPRequestHandler):
    """HEAD, ranged GET and ListObjectsV2, on the bucket `b`."""

    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.objects
        key, query = unquote(url.path).removeprefix("/b").removeprefix("/"), parse_qs(url.query)
        self.server.requests.append((self.command, key))
        if self.server.refusal or CREDENTIALS["access_key_id"] not in self.headers["Authorization"]:
            # S3 quotes the request in its refusals.
            body = f"<Error><Code>ExpiredToken</Code><Request>{self.headers}</Request></Error>"
            self.answer(self.server.refusal or 403, body.encode())
        elif "list-type" in query:
            listed = "".join(
                f"<Contents><Key>{escape(key)}</Key><Size>{len(data)}</Size><ETag>{e_tag(data)}</ETag>"
                "<LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents>"
                for key, data in objects.items()
                if key.startswith(query.get("prefix", [""])[0])
            )
            self.answer(200, f"<ListBucketResult>{listed}</ListBucketResult>".encode())
        elif key not in objects:
            self.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")
        elif self.command == "HEAD":
            self.answer(200, objects[key], {"ETag": e_tag(objects[key])})
        else:
            data, (first, last) = objects[key], map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            place = f"bytes {first}-{min(last, len(data) - 1)}/{len(data)}"
            self.answer(
                206 if first < len(data) else 416, data[first : last + 1], {"ETag": e_tag(data), "Content-Range": place}
            )

    do_HEAD = do_GET

    def answer(self, status, body, headers=None):
        self.send_response(status)
        fixed = {"Content-Length": len(body), "Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT"}
        for name, value in (fixed | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


def e_tag(data):
    return f'"{hashlib.sha256(data).hexdigest()}"'


@pytest.fixture
def store(orders):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.objects = {f"my orders/{path.relative_to(orders)}": path.read_bytes() for path in orders.glob("*/*")}
        server.objects |= {"my orders/_SUCCESS": b"done", "my orders/empty": b"", "my orders too/x.csv": b"x\n1\n"}
        server.requests, server.refusal = [], None
        server.options = CREDENTIALS | {"endpoint": f"http://127.0.0.1:{server.server_port}", "allow_http": True}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["here", "on a cluster"])
def place(request):
    return {} if request.param == "here" else {"client": request.getfixturevalue("client")}


@pytest.mark.parametrize("key", ["my orders", "my orders/", "my orders/year=202?/*.parquet", "*s/year=*", "**/part.*"])
def test_a_url_reads_as_a_path_does(store, orders, place, key):
    want = pa.table(striate.query(SQL, t=orders))
    assert pa.table(striate.query(SQL, t=f"s3://b/{key}", storage_options=store.options, **place)) == want


def test_a_tablet_takes_one_request(store, orders):
    key = "year=2020/part.parquet"
    result = striate.query(f"SELECT * FROM 's3://b/my orders/{key}'", storage_options=store.options)
    assert pa.table(result) == pa.table(striate.query("SELECT * FROM t", t=orders / key))
    assert [method for method, _ in store.requests] == ["HEAD", "GET"] + ["GET"] * 10


def test_a_table_keeps_its_own_options(store, orders, shops, place):
    table, sql = (
        striate.Table("s3://b/my orders", storage_options=store.options),
        "SELECT COUNT(name) FROM t JOIN s USING (shop)",
    )
    assert pa.table(striate.query(sql, t=table, s=shops, **place)) == pa.table(striate.query(sql, t=orders, s=shops))


@pytest.mark.parametrize("values", [[1, 7, 9], []])
def test_an_object_that_changes_is_an_error(store, place, values):
    def write(values):
        pq.write_table(pa.table({"x": pa.array(values, pa.int64())}), sink := pa.BufferOutputStream())
        store.objects["x.parquet"] = sink.getvalue().to_pybytes()

    write([1, 2, 9])
    table = striate.Table("s3://b/x.parquet", storage_options=store.options)
    write(values)
    with pytest.raises(striate.Error, match="s3://b/x.parquet: .*has changed"):
        striate.query("SELECT SUM(x) FROM t", t=table, **place)


@pytest.mark.parametrize("status", [400, 403])
def test_credentials_are_in_no_error_log_or_task_name(store, client, status):
    table = striate.Table("s3://b/my orders", storage_options=store.options)
    with get_task_stream(client) as stream:
        striate.query(SQL, t=table, client=client)
        store.refusal = status
        with pytest.raises(striate.Error, match=rf"s3://b/my orders/.* {status} \(ExpiredToken\)") as refusal:
            striate.query(SQL, t=table, client=client)
    seen = repr(
        [refusal.value, stream.data, client.get_worker_logs(), client.get_scheduler_logs(), client.get_events()]
    )
    assert "striate-scan" in seen and "ExpiredToken" in seen
    assert not any(secret in seen for secret in CREDENTIALS.values())


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("s3://b/nothing", {}, "s3://b/nothing: no data file is there"),
        ("s3://b/my orders too", {}, "a format other than Parquet"),
        ("s3://b/my orders", {"secret": "dummy-secret"}, "'secret' is not valid"),
        ("s3://b/my orders", {"allow_http": "dummy-secret"}, "boolean"),
        ("s3://b/my orders", {"access_key_id": "another"}, "403"),
        ("s3://DUMMYKEYID:dummy-secret@b/my orders", {}, "must not hold a password"),
        ("s3://b/my orders?X-Amz-Security-Token=dummy-token", {}, "must not hold a password"),
        ("tape://b/my orders", {}, "must start with s3"),
    ],
)
def test_a_mistake_names_its_cause_and_no_secret(store, url, options, cause):
    with pytest.raises(striate.Error, match=cause) as refusal:
        striate.query(f"SELECT COUNT(*) FROM '{url}'", storage_options=store.options | options)
    assert not any(secret in str(refusal.value) for secret in CREDENTIALS.values())


def test_a_delta_lake_table_is_refused(store):
    store.objects["my orders/_delta_log/0.json"] = b"{}"
    with pytest.raises(striate.Error, match="Delta Lake"):
        striate.Table("s3://b/my orders", storage_options=store.options)
