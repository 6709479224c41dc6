"""Each condition's mean outline, and the main ways in which outlines differ from it."""

import numpy as np
import pandas as pd

from .. import LAB_SHAPE_COLUMNS, SHAPE_COLUMNS, SURFACE_PREFIX, Array, Tracks
from ..kinematics import polarity_axes
from ..numerics import evenly
from .playback import likeness
from .preview import template

VARIATIONS, SPREAD = 3, 2.0  # how many are given, and how many standard deviations to each side they are drawn
MOST_OUTLINES = {2: 4000, 3: 400}  # per condition, evenly spaced
SURFACE_NODES, SILHOUETTE_POINTS = 2000, 64


def mean_shapes(tracks: Tracks) -> pd.DataFrame:
    """Of outlines or silhouettes, in cell radii, with the front or else the narrow end towards +x.

    A row per `condition`, `variation` (0 is the mean, then principal components), `sd` from the mean, and point `x`,
    `y`. `share` is the variation's share of the variance, and `cells` counts those that were used. Frames count alike.
    """
    known, tables = _has_boundary(tracks), []
    for condition, own in tracks.cells.groupby("condition", sort=False).indices.items():
        rows = np.flatnonzero(np.isin(tracks.cell_index, own) & known)
        if len(rows := rows[evenly(len(rows), MOST_OUTLINES[tracks.dimensions])]) <= VARIATIONS:
            continue
        sample = tracks.take_rows(rows)
        outlines = _outlines(sample) if tracks.dimensions == 2 else _silhouettes(sample)
        mean = outlines.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(outlines.view(float).T))
        curves = [(0, 0.0, np.nan, mean)]
        for rank in range(1, VARIATIONS + 1):
            change = np.sqrt(max(variances[-rank], 0)) * directions[:, -rank].copy().view(complex)
            change *= np.sign((change[0] * (1 - 1j)).real) or 1  # an eigenvector's sign is arbitrary
            share = variances[-rank] / (variances.sum() or np.nan)
            curves += [(rank, sd, share, mean + sd * change) for sd in (-SPREAD, SPREAD)]
        for rank, sd, share, z in curves:
            labels = {"condition": condition, "variation": rank, "sd": sd, "share": share, "cells": len(sample.cells)}
            tables.append(pd.DataFrame({**labels, "x": z.real, "y": z.imag}))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _has_boundary(tracks: Tracks) -> Array:
    """Where cells have an axis, only the rows with one count."""
    unknown = np.full(len(tracks.frame), np.nan)
    if tracks.level != "tracks":
        return np.isfinite(tracks.columns.get(SHAPE_COLUMNS[tracks.dimensions][0], unknown))
    return np.isfinite(tracks.columns.get(f"{SURFACE_PREFIX}0", unknown)) & tracks.has_lab_shape


def _outlines(tracks: Tracks) -> Array:
    if (uropods := tracks.vectors("uropod")) is not None:
        heading = polarity_axes(tracks.position, uropods) @ (1, 1j)
    else:
        long, sided = np.column_stack([tracks.columns[name] for name in LAB_SHAPE_COLUMNS[2]]).view(complex).T
        axis = np.exp(0.5j * np.angle(long))
        heading = np.where((sided * axis.conj() ** 3).real < 0, -axis, axis)
    return _aligned(template(2).basis @ likeness(tracks).previews @ (1, 1j), heading)


def _silhouettes(tracks: Tracks) -> Array:
    """Surfaces as they are seen where they are widest, from both sides, since nothing tells those apart."""
    points = template(3, SURFACE_NODES).basis @ likeness(tracks).previews
    points -= points.mean(axis=1, keepdims=True)

    def longest(points: Array) -> Array:
        return np.linalg.eigh(points.mT @ points)[1][..., -1:]

    uropods = tracks.vectors("uropod")
    axis = longest(points) if uropods is None else polarity_axes(tracks.position, uropods)[..., None]
    along = points @ axis
    flat = (along + 1j * points @ longest(points - along * axis.mT))[..., 0]
    if uropods is None:
        flat *= np.where((flat**3).real.sum(axis=1, keepdims=True) < 0, -1, 1)
    place = np.round(np.angle(flat) * SILHOUETTE_POINTS / (2 * np.pi)).astype(int) % SILHOUETTE_POINTS
    reach, turns = np.zeros((len(flat), SILHOUETTE_POINTS)), np.arange(SILHOUETTE_POINTS)
    np.maximum.at(reach.reshape(-1), place + SILHOUETTE_POINTS * np.arange(len(flat))[:, None], np.abs(flat))
    return np.vstack([reach, reach[:, -turns]]) * np.exp(2j * np.pi * turns / SILHOUETTE_POINTS)


def _aligned(outlines: Array, heading: Array) -> Array:
    """Centred and turned, all running one way round from the point at which their first harmonic is along +x."""
    waves = np.fft.fft(outlines * heading.conj()[:, None])
    waves[:, 0] = 0
    backwards = np.abs(waves[:, -1]) > np.abs(waves[:, 1])
    waves[backwards] = np.roll(waves[backwards, ::-1], 1, axis=1)
    order = np.fft.fftfreq(waves.shape[1], 1 / waves.shape[1])
    return np.fft.ifft(waves * np.exp(-1j * np.angle(waves[:, 1:2]) * order))
