"""A challenge's baseline as a worker fits it, and its risk calculator, on simulated patients.

No peer is timed here: bench_logistic and bench_epcr set the fits themselves beside theirs.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.site import PAGE_TARGET, fetch, start_site
from benchmarks.timing import duration, print_table, seconds, verdict

MODELS = {"survival": 'method = "cox"\nsurvival_months = [12, 24]', "binary": 'method = "logistic"'}
SIZES = (1_600, 16_000)


def measure(kind: str, patients: int) -> list[object]:
    from django.urls import reverse

    from challenge.bundle.reading import read_zip
    from riskboard.bundles.importing import import_bundle
    from tests import bundles, site
    from tests.pages import browse

    slug = f"{kind}-{patients}"
    files = bundles.bundle_files(kind, slug)
    features, outcome = bundles.patients(kind, "train", patients)
    files["training.csv"] = bundles.csv(features | outcome)
    files["challenge.toml"] += f'[[baseline]]\nname = "Plain"\ncalculator = true\n{MODELS[kind]}'.encode()
    import_bundle(read_zip(bundles.zipped(files), "bundle.zip"), None)
    fitting = seconds(site.work, 1)
    client, url = browse(SERVER_NAME="localhost"), reverse("calculator", args=[slug, "plain"])

    def calculate() -> None:
        if (status := client.post(url, {"age": 70, "psa": 9}).status_code) != 200:
            raise RuntimeError(f"{url} answered {status}")

    pages = seconds(partial(fetch, client, url), 5), seconds(calculate, 5)
    return [kind, f"{patients:,}", *map(duration, (fitting, *pages)), verdict(max(pages) <= PAGE_TARGET)]


def rows() -> Iterator[list[object]]:
    for kind in MODELS:
        measure(kind, 400)  # A running worker has loaded its libraries and kernels.
        yield from (measure(kind, patients) for patients in SIZES)


def main() -> None:
    start_site()
    header = ["Outcome", "Training patients", "Worker", "Empty form", "A patient's risk", "Within 300 ms"]
    title = "A baseline of two predictors (the worker fits it, and scores it and a reference on two sets)"
    print_table(title, header, rows())


if __name__ == "__main__":
    main()
