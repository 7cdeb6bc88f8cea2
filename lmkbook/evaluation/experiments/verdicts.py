"""Each claim of the two papers, beside what we measured.

A claim of a level *holds* if we reach it, and holds *partly* within five points of it. A claim of
several comparisons holds if all of them come out the paper's way, and partly if some do.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from lmkbook.evaluation.results import Row, Table, load_results


def rapp_verdicts(tables: dict[str, Table]) -> Iterator[Row]:
    published = load_results("published").where(paper="Rapp")
    sweeps = tables["rapp_sweeps"].where(components=3)
    sweeps = sweeps.where(training_faces=sweeps["training_faces"].max())

    def theirs(table: str, **which: str) -> float:
        return published.where(table=table, **which)["value"].mean()

    def ours(variant: str, decision: str = "validation") -> float:
        return sweeps.where(variant=variant, decision=decision)["under_10"].mean()

    summary = tables["rapp_summary"].where(decision="validation")
    bioid, muct = summary.where(test_set="bioid"), summary.where(test_set="muct")
    yield _level(
        "BioID photos under 10% (Table IV)",
        theirs("IV", row="Our system"),
        bioid["under_10"].mean(),
    )
    yield _level(
        "Held-out faces under 5% (Fig. 7; MUCT for AR)", theirs("Fig. 7"), muct["under_5"].mean()
    )
    points = tables["rapp_points"]["under_10"].mean()
    yield _level(
        "Single points under 10% (Table I; MUCT for Cohn-Kanade)",
        theirs("I", measure="under_10"),
        points,
    )

    beta = tables["rapp_beta"].where(variant="full").spread("beta", "group", "patch_size")
    widest = [beta.where(group=group)["beta"].argmax() == 3 for group in ("brows", "eyes", "mouth")]
    yield _comparisons(
        "The widest patch has the largest β (Table II)", widest, f"in {sum(widest)} of 3 groups"
    )

    singles = [f"only {size}" for size in (9, 17, 25, 37)]
    for claim, rivals in [
        ("The full bootstrap beats random negatives (Table III)", ["random negatives"]),
        ("The full bootstrap beats one round (Table III)", ["one round"]),
        ("The pyramid beats any one patch size", singles),
        ("Learned β beats equal weights", ["equal weights"]),
    ]:
        pairs = {
            d: (ours("full", d), max(ours(r, d) for r in rivals)) for d in ("best", "validation")
        }
        figure = "; ".join(f"{d} decision: {a:.1%} against {b:.1%}" for d, (a, b) in pairs.items())
        yield _comparisons(claim, [a > b + 0.01 for a, b in pairs.values()], figure)
    with_it, without = ours("full"), ours("full", "best")
    yield _comparisons(
        "Validation corrects outliers",
        [with_it > without + 0.01],
        f"{with_it:.1%} against {without:.1%}",
    )


def junior_verdicts(tables: dict[str, Table]) -> Iterator[Row]:
    published = load_results("published").where(paper="Júnior")
    rates = tables["junior_rates"].where(folds="contiguous")

    def by_point(variant: str, rate: str) -> np.ndarray:
        return rates.where(variant=variant).spread(rate, "point")[rate]

    tp, fp = by_point("published", "true_positive"), by_point("published", "false_positive")
    yield _level(
        "FD-PCA's mean TP (Table 1)",
        published.where(row="FD-PCA", measure="true_positive")["value"].mean(),
        tp.mean(),
    )
    their_fp = published.where(row="FD-PCA", measure="false_positive")["value"].mean()
    figure = (
        f"{fp.mean():.2%} of the ellipse; published {their_fp:.2%}, of a total that is not stated"
    )
    yield _comparisons("FD-PCA's mean FP (Table 1)", [fp.mean() <= their_fp], figure)
    for rival, name in ("fd-ori", "FD-ori"), ("svm", "the SVM"):
        rival_tp, rival_fp = by_point(rival, "true_positive"), by_point(rival, "false_positive")
        figure = f"TP {tp.mean():.1%} against {rival_tp.mean():.1%}; "
        figure += f"FP {fp.mean():.2%} against {rival_fp.mean():.2%}"
        wins = [tp.mean() > rival_tp.mean(), fp.mean() < rival_fp.mean()]
        yield _comparisons(f"FD-PCA beats {name} on TP and on FP", wins, figure)


def _level(claim: str, published: float, measured: float) -> Row:
    verdict = (
        "holds"
        if measured >= published
        else "partly"
        if measured >= published - 0.05
        else "does not"
    )
    return {
        "claim": claim,
        "verdict": verdict,
        "figure": f"{measured:.1%}; published {published:.1%}",
    }


def _comparisons(claim: str, wins: Sequence[bool], figure: str) -> Row:
    verdict = "holds" if all(wins) else "partly" if any(wins) else "does not"
    return {"claim": claim, "verdict": verdict, "figure": figure}
