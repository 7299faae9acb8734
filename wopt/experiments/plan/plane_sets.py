"""The filter planes that a plan chooses among. Each maps a plane's name to the rings that it is read at."""

from typing import Any

from wopt.data.meaning.inputs import InputKind
from wopt.data.pixels import CHANNELS
from wopt.experiments.plan.fingerprint import Strokes

PlaneSet = dict[str, list[int]]

_OPPONENT_COLOURS = ["grey", "mix(red=4, green=-4)", "mix(red=-2, green=-2, blue=4)"]


def as_extractor_spec(planes: PlaneSet) -> dict[str, Any]:
    return {"kind": "planes", "planes": [{"name": name, "rings": rings} for name, rings in planes.items()]}


def stroke_planes(strokes: Strokes, kind: InputKind, *, few: bool) -> PlaneSet:
    """For thin things, such as writing and vessels, whatever the page's brightness and contrast."""
    page = _normalised(strokes.channel, strokes)
    soft, half = f"gaussian({page}, sigma=0.7)", f"shrink({page})"
    quarter = f"shrink({half})"
    ink, edges = f"closing({quarter}, size=11) - {soft}", f"gradient_magnitude({page})"
    near_edges, coarse_edges = f"dilation({edges}, size=7)", f"shrink({edges}, factor=4)"
    noise, ridge = f"erosion(gaussian({coarse_edges}), size=15)", f"ridge_max({page}, length=9)"
    roughness, clutter = f"gaussian({coarse_edges}, sigma=5)", f"closing({coarse_edges}, size=5)"
    speckle = f"gaussian(shrink(white_top_hat({soft}, size=5), factor=4), sigma=4)"
    ridges = f"gaussian(shrink({ridge}, factor=4), sigma=3)"
    planes = {
        page: [0],
        ink: [0, 1, 3],
        f"{soft} - gaussian({page}, sigma=4)": [0, 2, 4],
        f"{page} - gaussian({page})": [0, 1, 2],
        edges: [0, 2],
        near_edges: [0],
        f"hessian_max({page})": [0],
        f"hessian_min({page})": [0],
        f"hessian_max({page}, sigma=2)": [0, 3, 7],
        f"hessian_min({page}, sigma=2)": [0],
        noise: [0],
        f"dilation({coarse_edges}, size=7)": [0],
        roughness: [0],
    }
    if few:
        return planes
    planes |= {
        f"ratio(laplacian({page}), {near_edges})": [0, 1],
        f"ratio({soft} - erosion({soft}, size=5), morphological_gradient({soft}, size=5))": [0, 1, 2],
        f"black_top_hat({soft}, size=11)": [0, 2],
        f"white_top_hat({soft}, size=5)": [0],
        f"hessian_max({half}, sigma=2)": [0],
        f"hessian_min({half}, sigma=2)": [0],
        f"ratio({ink}, dilation({ink}, size=7))": [0],
        f"ratio({near_edges}, dilation({ink}, size=7))": [0],
        f"ratio({near_edges}, dilation({coarse_edges}, size=21))": [0],
        f"ratio({ink}, {noise}, floor=0.01)": [0],
        clutter: [0],
        f"closing(shrink({quarter}), size=13) - {soft}": [0],
        f"{soft} - gaussian({quarter}, sigma=3)": [0],
        speckle: [0],
        ridge: [0, 1, 2, 4],
        ridges: [0],
        f"ridge_max({half}, length=9)": [0],
        f"ridge_max({half}, sigma=0.6, length=21, directions=24)": [0],
    }
    if strokes.contrast_by == "strokes":
        # Papers differ so much that their texture tells the trees which page they are on, and no more.
        for texture in (noise, roughness, clutter, speckle, ridges):
            del planes[texture]
        for reach in ("factor=2", "factor=4, sigma=1.5", "factor=8, sigma=3"):
            level, slope, depth = (f"edge_mean({plane}, {edges}, {reach})" for plane in (soft, edges, ink))
            planes |= {
                slope: [0],
                f"ratio({level} - {soft}, 4 * {slope}, floor=0.02)": [0],
                f"ratio({near_edges}, 2 * {slope}, floor=0.02)": [0],
                f"ratio({ink}, 2 * {depth}, floor=0.1)": [0],
            }
    if kind.kind == "colour" and not kind.saw_grey:
        others = [_normalised(name, strokes) for name in ("red", "green", "blue") if name != strokes.channel]
        planes |= {f"hessian_max({other}, sigma={sigma})": [0] for other in others for sigma in (1, 2)}
    return planes


def region_planes(strokes: Strokes, kind: InputKind) -> PlaneSet:
    """For areas that differ in brightness, colour, texture or surroundings."""
    planes = stroke_planes(strokes, kind, few=True)
    for channel in _channels(kind):
        quarter = f"shrink({channel}, factor=4)"
        planes |= {channel: [0], f"gaussian({channel})": [0], f"gaussian({quarter})": [0, 8, 24]}
        planes[f"gaussian(shrink({quarter}, factor=4))"] = [0, 48, 96]
    edges = "shrink(gradient_magnitude(normalised), factor=4)"
    planes |= {f"gaussian({edges})": [8, 24], f"gaussian(shrink({edges}, factor=4))": [0, 48, 96]}
    for axis in ("dx", "dy"):
        texture = f"deviation(gaussian(normalised, {axis}=1), sigma=1)"
        planes[f"gaussian(shrink({texture}, factor=4), sigma=1.5)"] = [0, 16]
    return planes


def local_planes(kind: InputKind) -> PlaneSet:
    """For denoising, and for classes that brightness and colour nearby decide."""
    planes = {"grey": [0, 1, 2, 3], "gaussian(sigma=0.7)": [0, 1, 2], "gaussian(sigma=1.5)": [0, 2, 4]}
    planes |= {"gaussian(sigma=3)": [0, 6], "gaussian(shrink(factor=4), sigma=2)": [0]}
    planes |= {
        f"{name}(sigma={sigma})": [0]
        for name in ("gradient_magnitude", "hessian_max", "hessian_min")
        for sigma in (1, 2.5)
    }
    planes |= {
        f"{name}(size={size})": [0]
        for name in ("erosion", "dilation", "opening", "closing")
        for size in (3, 7)
    }
    planes |= {
        "opening(closing(size=2), size=2)": [0],
        "closing(opening(size=2), size=2)": [0],
        "deviation(sigma=2)": [0],
    }
    if kind.kind == "colour":
        for channel in ("red", "green", "blue", *_OPPONENT_COLOURS[1:]):
            planes |= {channel: [0], f"gaussian({channel}, sigma=1.5)": [0, 3]}
    return planes


def _channels(kind: InputKind) -> list[str]:
    return _OPPONENT_COLOURS if kind.kind == "colour" else ["grey"]


def _normalised(channel: str, strokes: Strokes) -> str:
    """The planes look for dark strokes, so bright ones are negated."""
    if not strokes.is_dark:
        channel = "mix(red={}, green={}, blue={})".format(*(-weight for weight in CHANNELS[channel]))
    return f"normalised({channel}, by={strokes.contrast_by})"
