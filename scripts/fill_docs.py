"""Write the tables of data/results/ into the docs, and draw the README's picture.

A table goes between `<!-- NAME -->` and `<!-- end -->`, where NAME is a function here.
"""

import re
from pathlib import Path

from PIL import Image

import lmkbook
from lmkbook import load_results

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "results.md", ROOT / "data" / "README.md"]
SYSTEMS = {
    "sdm": "`sdm`",
    "mkl": "`mkl`",
    "fdpca": "`fdpca`",
    "dlib": "dlib",
    "mediapipe": "MediaPipe",
}
_ERRORS = ["Missed", "Under 10%", "Under 5%", "Median"]


def markdown(header, rows):
    return "".join(
        f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows]
    )


def errors(row):
    return [
        row["missed"],
        f"{row['under_10']:.1%}",
        f"{row['under_5']:.1%}",
        f"{row['median_error']:.2%}",
    ]


def peers(test_set):
    rows = [
        [
            SYSTEMS[r["system"]],
            *errors(r),
            f"{r['corrected_median_error']:.2%}",
            f"{r['median_ms']:.1f}",
            f"{r['mean_ms']:.1f}",
        ]
        for r in load_results("peers").where(test_set=test_set)
    ]
    return markdown(["System", *_ERRORS, "Corrected median", "Median ms", "Mean ms"], rows)


def all_faces():
    table = load_results("peers_all_faces")
    rows = [
        [size, *(f"{ms:.1f}" for ms in table.where(min_face=size)["mean_ms"])]
        for size in (30, 40, 80)
    ]
    return markdown(["Smallest face, px", "`sdm`, mean ms", "dlib, mean ms"], rows)


def cards():
    table = load_results("peers")
    rows = [
        [SYSTEMS[model], *(f"{r['under_10']:.1%}" for r in table.where(system=model))]
        for model in ("sdm", "mkl", "fdpca")
    ]
    return markdown(
        ["Under 10% me17", "BioID", "MUCT test part", "The same, made `everyday`"], rows
    )


def confidence():
    table = load_results("confidence")
    header = [f"Confidence {r['from']} to {r['to']}" for r in table.where(model="sdm")]
    rows = [
        [SYSTEMS[model], *(f"{r['right']} of {r['fits']}" for r in table.where(model=model))]
        for model in ("sdm", "mkl", "fdpca")
    ]
    return markdown(["Right fits", *header], rows)


def verdicts(paper):
    rows = load_results(f"{paper}_verdicts").select("claim", "verdict", "figure")
    return markdown(["Claim", "Verdict", "Measured"], [list(row.values()) for row in rows])


def decisions():
    rows = [
        [r["test_set"], r["decision"], f"{r['under_10']:.1%}", f"{r['low']:.1%} to {r['high']:.1%}"]
        for r in load_results("rapp_summary").spread("under_10", "test_set", "decision")
    ]
    return markdown(["Test set", "Decision", "Under 10%", "Over three seeds"], rows)


def rates():
    table, rows = load_results("junior_rates"), []
    for variant, folds in dict.fromkeys(zip(table["variant"], table["folds"])):
        mean = {k: table.where(variant=variant, folds=folds)[k].mean() for k in table.columns[6:10]}
        shares = (
            f"{mean['true_positive']:.1%}",
            f"{mean['false_positive']:.2%}",
            f"{mean['top1']:.1%}",
        )
        rows.append([variant, folds, *shares, f"{mean['false_clusters']:.2f}"])
    return markdown(["Variant", "Folds", "TP", "FP", "Top-1", "False clusters a point"], rows)


def speed():
    rows = [
        [r["feature"], r["size"], f"{r['seconds']:.3g}", r["peak_mb"]]
        for r in load_results("speed")
    ]
    return markdown(["Feature", "Size", "Seconds", "Peak MB"], rows)


def filled(page):
    def table(match):
        name, *arguments = match[1].split()
        return f"<!-- {match[1]} -->\n\n{globals()[name](*arguments)}\n<!-- end -->"

    return re.sub(
        r"<!-- ([\w ]+) -->\n.*?<!-- end -->", table, page.read_text("utf-8"), flags=re.DOTALL
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page), "utf-8")
    photo = lmkbook.portrait()
    drawn = lmkbook.draw_faces(photo, lmkbook.load_model().detect(photo))
    Image.fromarray(drawn[50:380, 90:430]).save(ROOT / "docs" / "portrait.jpg", quality=90)
