"""Write the tables of data/results/ into the docs, and draw the README's picture.

A table goes between `<!-- NAME -->` and `<!-- end -->`, where NAME is a function here.
"""

import re
from pathlib import Path

from PIL import Image

import lmkbook
from lmkbook import load_results

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "results.md"]
MODELS = ["heatmap", "sdm", "mkl", "fdpca"]
SYSTEMS = {name: f"`{name}`" for name in MODELS} | {"dlib": "dlib", "mediapipe": "MediaPipe"}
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
        for system in SYSTEMS
        for r in load_results("peers").where(test_set=test_set, system=system)
    ]
    return markdown(["System", *_ERRORS, "Corrected median", "Median ms", "Mean ms"], rows)


def benchmark():
    rows = [
        [SYSTEMS[r["system"]], r["from"], r["missed"], f"{r['nme']:.2%}"]
        + [f"{r['nme_inter_pupil']:.2%}", f"{r['auc']:.3f}", f"{r['failure_rate']:.1%}"]
        for r in load_results("peers_300w")
    ]
    header = [
        "System",
        "From",
        "Missed",
        "NME, inter-ocular",
        "NME, inter-pupil",
        "AUC",
        "Failures",
    ]
    return markdown(header, rows)


def hard():
    table = load_results("peers")
    names = list(dict.fromkeys(table["test_set"]))[3:]
    rows = [
        [label, *(f"{r['under_10']:.1%}" for r in table.where(system=s) if r["test_set"] in names)]
        for s, label in SYSTEMS.items()
    ]
    return markdown(["Under 10%", "AFLW", *map(str.capitalize, names[1:])], rows)


def defaults():
    rows = []
    for system, label in SYSTEMS.items():
        faces, none = load_results("peers_defaults").where(system=system)
        times = f"{faces['mean_ms']:.1f}", f"{none['mean_ms']:.1f}"
        rows.append([label, *times, f"{none['with_a_face']} of {none['photos']}"])
    return markdown(["System", "LFPW, mean ms", "No face, mean ms", "False finds"], rows)


def headlines():
    def figure(table, column, form, **where):
        found = [
            load_results(table).where(system=s, **where) for s in ("heatmap", "mediapipe", "dlib")
        ]
        return [format(rows[column][0], form) if len(rows) else "no such points" for rows in found]

    rows = [
        ["300-W common: NME of the 68 points", *figure("peers_300w", "nme", ".2%")],
        [
            "300-W common: corrected median of 17",
            *figure("peers", "corrected_median_error", ".2%", test_set="300w"),
        ],
        [
            "BioID: corrected median of 17",
            *figure("peers", "corrected_median_error", ".2%", test_set="bioid"),
        ],
        [
            "Turned faces (AFLW) under 10% error",
            *figure("peers", "under_10", ".1%", test_set="aflw"),
        ],
        ["BioID, one face: mean ms", *figure("peers", "mean_ms", ".1f", test_set="bioid")],
        [
            "LFPW, default settings: mean ms",
            *figure("peers_defaults", "mean_ms", ".1f", test_set="lfpw"),
        ],
    ]
    return markdown(["From the photo, on one core", "lmkbook", "MediaPipe", "dlib"], rows)


def confidence():
    table = load_results("confidence")
    header = [f"Confidence {r['from']} to {r['to']}" for r in table.where(model="sdm")]
    rows = [
        [SYSTEMS[model], *(f"{r['right']} of {r['fits']}" for r in table.where(model=model))]
        for model in MODELS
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
