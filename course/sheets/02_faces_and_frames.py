# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Exercises for chapter 2: Faces, frames and labels
#
# These go with [chapter 2](../02_faces_and_frames.ipynb). Write your answer in place of
# `raise NotImplementedError()`, and run the check below it. More stars mean more work. No exercise
# needs another's answer.

# %%
import numpy as np

import lmkbook

# %% [markdown]
# ## Exercise 2.1 ★ Find the bug: mirrored labels
#
# `mirror_draft` mirrors a grey photo and its labels. It passes an obvious test: mirroring twice
# gives back the original. Yet it has two bugs, and each would quietly spoil half of a training
# set.
#
# Write `mirror`, with both mended. It returns the new photo and the new shape, whose rows are in
# the order of `names`. It must not change its arguments.
#
# <details><summary>Hint</summary>
#
# A mistake that undoes itself passes the test of mirroring twice. Follow a label in column 0 by
# hand. Then print `lmkbook.POINTS`, and follow each name through the loop.
#
# </details>


# %%
def mirror_draft(grey, shape, names):
    flipped = np.column_stack([grey.shape[1] - shape[:, 0], shape[:, 1]])
    rows = []
    for name in names:
        if name.startswith("left"):
            name = name.replace("left", "right")
        elif name.startswith("right"):
            name = name.replace("right", "left")
        rows.append(names.index(name))
    return grey[:, ::-1], flipped[rows]


blank, dots = np.zeros((30, 50)), np.random.default_rng(0).uniform(0, 29, (21, 2))
_, back = mirror_draft(*mirror_draft(blank, dots, lmkbook.POINTS), lmkbook.POINTS)
print("mirroring twice gives the original:", np.allclose(back, dots))


# %% nbgrader={"grade_id": "mirror", "solution": true, "grade": false, "locked": false, "schema_version": 3, "task": false}
def mirror(grey, shape, names):
    ### BEGIN SOLUTION
    # Bug 1: the columns run from 0 to W - 1, so column 0 must go to W - 1, not to W. Every
    # mirrored label was a pixel too far to the right.
    flipped = np.column_stack([grey.shape[1] - 1 - shape[:, 0], shape[:, 1]])
    # Bug 2: in "mouth_right" and "mouth_left" the side comes last, so they were never swapped.
    other = {"left": "right", "right": "left"}
    twins = ["_".join(other.get(word, word) for word in name.split("_")) for name in names]
    # Both bugs cancel when applied twice. A better test compares the labels with the picture.
    return grey[:, ::-1], flipped[[names.index(twin) for twin in twins]]
    ### END SOLUTION


# %% nbgrader={"grade_id": "mirror-check", "points": 1, "solution": false, "grade": true, "locked": true, "schema_version": 3, "task": false}
# Each point gets a pixel with a grey level of its own, so that we can see where it went.
names = lmkbook.POINTS
rng = np.random.default_rng(1)
places = np.column_stack([rng.permutation(50)[:21], rng.permutation(30)[:21]])
photo = np.zeros((30, 50), np.uint8)
photo[places[:, 1], places[:, 0]] = np.arange(1, 22)

photo_in, shape_in = photo.copy(), places.astype(float)
new_photo, new_shape = map(np.asarray, mirror(photo_in, shape_in, names))
assert np.array_equal(photo_in, photo) and np.array_equal(shape_in, places), (
    "You changed an argument."
)
assert np.array_equal(new_photo, np.fliplr(photo)), "The photo is not mirrored from left to right."
assert new_shape.shape == (21, 2), "The shape must keep its 21 rows and 2 columns."
marks = np.array([np.argwhere(new_photo == level)[0, ::-1] for level in range(1, 22)])
for name, place in zip(names, new_shape):
    gaps = np.linalg.norm(marks - place, axis=1)
    assert gaps.min() < 0.01, f"The label {name} lies {gaps.min():.1f} px from the nearest mark."
    was = names[gaps.argmin()]
    words = set(name.split("_")) ^ set(was.split("_"))
    sided = "left" in name or "right" in name
    assert words == ({"left", "right"} if sided else set()), (
        f"The label {name} has the wrong name: it is on the mirror image of {was}."
    )
print("Right.")

# %% [markdown]
# ## Exercise 2.2 ★★ Implement: a window's contrast in eight look-ups
#
# A Haar-like feature doubles when the photo's contrast doubles. So Viola and Jones divide each
# feature by the standard deviation of its window. That must be cheap too.
#
# Write `make_tables(grey)`, which runs once for a `uint8` photo and returns two tables. Then write
# `box_variance(tables, x, y, width, height)`. It gives the variance of the grey levels in a box,
# as `np.var` would, from four look-ups in each table. The box's top left pixel is $(x, y)$.
#
# <details><summary>Hint</summary>
#
# Write the variance with two means: that of the grey levels, and that of something else.
#
# </details>
#
# <details><summary>Another hint</summary>
#
# What is `np.array([200], np.uint8) ** 2`?
#
# </details>


# %%
def integral_image(image):
    return np.pad(image.astype(float).cumsum(axis=0).cumsum(axis=1), [(1, 0), (1, 0)])


# %% nbgrader={"grade_id": "box-variance", "solution": true, "grade": false, "locked": false, "schema_version": 3, "task": false}
def make_tables(grey):
    ### BEGIN SOLUTION
    # The variance is mean(I²) - mean(I)², and each mean is a box's sum over its area. So we need
    # the integral images of I and of I². Convert first: a square does not fit in a uint8.
    levels = grey.astype(float)
    return integral_image(levels), integral_image(levels**2)
    ### END SOLUTION


def box_variance(tables, x, y, width, height):
    ### BEGIN SOLUTION
    right, bottom = x + width, y + height
    mean, mean_square = (
        (S[bottom, right] - S[bottom, x] - S[y, right] + S[y, x]) / (width * height) for S in tables
    )
    return mean_square - mean**2
    ### END SOLUTION


# %% nbgrader={"grade_id": "box-variance-check", "points": 2, "solution": false, "grade": true, "locked": true, "schema_version": 3, "task": false}
for top, kind in (16, "a dark photo"), (256, "a bright photo, though it is right on a dark one"):
    photo = np.random.default_rng(0).integers(top, size=(30, 40), dtype=np.uint8)
    tables = make_tables(photo.copy())
    assert len(tables) == 2, "make_tables must return two tables."
    for x, y, width, height in (5, 5, 6, 6), (3, 11, 20, 7), (0, 0, 40, 30), (39, 29, 1, 1):
        yours = box_variance(tables, x, y, width, height)
        true = photo[y : y + height, x : x + width].var()
        assert np.isclose(yours, true, rtol=1e-4, atol=1e-4), (
            f"The variance is wrong on {kind}. The box {x, y, width, height} has {true:.1f}, and you give {yours:.1f}."
        )
print("Right.")

# %% [markdown]
# ## Exercise 2.3 ★★★ Derive: alignment that trusts some points more
#
# The corners of the eyes stay put when a person laughs, and the lips do not. So give point $p$ a
# weight $w_p \ge 0$, and minimise
#
# $$
# E = \sum_p w_p \, \lvert a z_p + t - z'_p \rvert^2 .
# $$
#
# Derive the best complex numbers $a$ and $t$, and return them from `align`. Its arguments are
# three arrays: the complex $z_p$, the complex $z'_p$ and the weights. The weights need not sum to
# one.
#
# <details><summary>Hint</summary>
#
# Find $t$ first, for a fixed $a$. Which centre of a shape takes the place of its mean?
#
# </details>
#
# <details><summary>Another hint</summary>
#
# Test your formulas in your head. A weight of 2 must act like listing a point twice, and a weight
# of 0 like leaving it out.
#
# </details>


# %% nbgrader={"grade_id": "weighted-alignment", "solution": true, "grade": false, "locked": false, "schema_version": 3, "task": false}
def align(z, target, weights):
    ### BEGIN SOLUTION
    # The shift. For a fixed a, E is the weighted sum of squared distances from t to the numbers
    # z'_p - a z_p. Its gradient is zero where Σ w_p (t - z'_p + a z_p) = 0. So t = c' - a c, with
    # the weighted means c = Σ w_p z_p / Σ w_p and c' = Σ w_p z'_p / Σ w_p.
    centre, target_centre = np.average(z, weights=weights), np.average(target, weights=weights)
    # The scale and turn. With u = z - c and v = z' - c', what is left is
    #     E = Σ w |a u - v|² = |a|² U - a* V - a V* + constant,  U = Σ w |u|²,  V = Σ w u* v.
    # That equals U |a - V/U|² + constant, and is smallest at a = V / U.
    u, v = z - centre, target - target_centre
    a = np.sum(weights * u.conj() * v) / np.sum(weights * np.abs(u) ** 2)
    return a, target_centre - a * centre
    ### END SOLUTION


# %% nbgrader={"grade_id": "weighted-alignment-check", "points": 3, "solution": false, "grade": true, "locked": true, "schema_version": 3, "task": false}
rng = np.random.default_rng(0)
for _ in range(3):
    z = rng.uniform(20, 80, (8, 2)) @ [1, 1j]
    target = (0.7 + 0.4j) * z + 10 + rng.normal(0, 5, (8, 2)) @ [1, 1j]
    weights = rng.permutation([0, 0.2, 0.5, 1, 1, 2, 5, 9])
    a, t = align(z.copy(), target.copy(), weights.copy())
    misses = a * z + t - target
    cost = weights @ np.abs(misses) ** 2
    nudges = 1e-3 * np.array([[1], [-1], [1j], [-1j]])
    assert (np.abs(misses + nudges) ** 2 @ weights).min() > cost, (
        "With your a, a slightly different shift t gives a smaller E."
    )
    assert (np.abs(misses + nudges * (z - z.mean()) / 30) ** 2 @ weights).min() > cost, (
        "Your t suits your a, but a slightly different scale or turn gives a smaller E."
    )
print("Right.")

# %% [markdown]
# ## Exercise 2.4 ★★ Predict: the modes of a rigid face
#
# Take one shape of 21 points, and make 200 copies. Move each copy at random, without bending it.
# Then find the modes of the copies, with no slack. How many of the 42 modes have a variance above
# zero?
#
# Set three whole numbers. `modes_shifted` is for copies that are only shifted, in any direction.
# `modes_turned` is for copies that are only turned about the shape's centre, by up to 40°.
# `modes_both` is for copies that are shifted, turned and also scaled.
#
# <details><summary>Hint</summary>
#
# A mode moves every point along a straight line. Write a copy as $az + t$, and count the fixed
# shapes of which all the copies are weighted sums, with real weights.
#
# </details>

# %% nbgrader={"grade_id": "count-modes", "solution": true, "grade": false, "locked": false, "schema_version": 3, "task": false}
# modes_shifted, modes_turned, modes_both = ...
### BEGIN SOLUTION
# With a = a1 + i a2 and t = t1 + i t2, a copy is  a1 z + a2 (i z) + t1 (1) + t2 (i).
# That is a weighted sum of four fixed shapes, so there are never more than four modes.
# A shift changes t1 and t2: two modes.
# A turn has one parameter, but it changes both a1 = cos θ and a2 = sin θ. The copies lie on an
# arc, and an arc does not fit in a line: two modes, the second of them small.
# So a Gaussian prior needs extra modes for a curved motion, and then allows shapes off the curve.
modes_shifted, modes_turned, modes_both = 2, 2, 4
### END SOLUTION

# %% nbgrader={"grade_id": "count-modes-check", "points": 2, "solution": false, "grade": true, "locked": true, "schema_version": 3, "task": false}
rng = np.random.default_rng(0)
face = rng.normal(0, 20, (21, 2)) @ [1, 1j]
face -= face.mean()
shifts = rng.normal(0, 5, (200, 1, 2)) @ [1, 1j]
turns = np.exp(1j * np.radians(rng.uniform(-40, 40, (200, 1))))
scales = rng.uniform(0.8, 1.2, (200, 1))
for kind, guess, copies in [
    ("shifted", modes_shifted, face + shifts),
    ("turned", modes_turned, turns * face),
    ("shifted, turned and scaled", modes_both, scales * turns * face + shifts),
]:
    variances = np.linalg.eigvalsh(np.cov(np.hstack([copies.real, copies.imag]).T))
    count = np.sum(variances > 1e-6)
    assert guess == count, (
        f"The {kind} copies have {'more' if count > guess else 'fewer'} modes than {guess}."
    )
print("Right.")
