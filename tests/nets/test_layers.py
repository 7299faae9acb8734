import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from wopt import WoptError, filters
from wopt.filters.elements import INITIALIZERS, initialize
from wopt.nets.morphology import LAYERS, Closing, Dilation, Erosion, Opening
from wopt.nets.patch import patch_classifier
from wopt.nets.surgery import fully_convolutional, one_pass, patch_by_patch, shift_and_stitch

SIZES = [(3, 3), (2, 4), (5, 2)]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("training", [True, False])
def test_a_layer_equals_the_filter(name, size, training):
    layer, image = LAYERS[name](2, 3, size, "random_lattice").train(training), torch.rand(1, 2, 7, 9)
    function = getattr(filters, name.replace("-", "_").replace("gradient", "morphological_gradient"))
    expected = [function(image[0, n // 3].numpy(), w) for n, w in enumerate(layer.weight.detach().numpy())]
    np.testing.assert_allclose(layer(image)[0].detach(), expected, atol=1e-6)


@pytest.mark.parametrize("size", SIZES)
def test_the_laws(size):
    dilate, erode, opening, closing = (
        kind(size=size, initializer="random_lattice", seed=3).requires_grad_(False)
        for kind in (Dilation, Erosion, Opening, Closing)
    )
    image = torch.rand(4, 1, 8, 9)
    assert (dilate(erode(image)) <= image + 1e-6).all() and (erode(dilate(image)) >= image - 1e-6).all()
    for layer in (opening, closing):
        assert not torch.allclose(layer(image), image)
        torch.testing.assert_close(layer(layer(image)), layer(image))


@pytest.mark.parametrize("name", INITIALIZERS)
def test_every_initializer_is_the_filters_own(name):
    layer = Dilation(1, 2, 5, name, seed=7)
    np.testing.assert_array_equal(layer.weight.detach(), initialize(name, (2, 5, 5), seed=7))


def test_a_layer_trains_with_any_optimiser():
    ideal, layer = Dilation(1, 1, 3, "random_uniform", minval=-0.1, maxval=0), Dilation(1, 1, 3)
    optimiser = torch.optim.SGD(layer.parameters(), 1, 0.9)
    for image in torch.rand(150, 4, 1, 8, 8):
        optimiser.zero_grad()
        functional.mse_loss(layer(image), ideal(image).detach()).backward()
        optimiser.step()
    torch.testing.assert_close(layer.weight, ideal.weight, atol=0.01, rtol=0)


class OwnModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.dense, self.first, self.second = nn.Linear(16, 3), nn.Conv2d(2, 4, 3), nn.Conv2d(4, 4, 2)

    def forward(self, x):
        x = functional.max_pool2d(functional.relu(self.first(x)), 3)
        x = torch.tanh(self.second(x))
        return functional.log_softmax(self.dense(x.view(x.size(0), -1)), dim=1)


def with_norms():
    strided = nn.Sequential(nn.Conv2d(2, 3, 3, (2, 1), dilation=2), nn.BatchNorm2d(3), nn.AvgPool2d(2))
    model = nn.Sequential(strided, nn.Flatten(), nn.Dropout(), nn.Linear(18, 4, False), nn.BatchNorm1d(4))
    model(torch.rand(5, 2, 11, 11))
    return model


@pytest.mark.parametrize(
    ("make", "patch"), [(lambda: patch_classifier(2, 3, maps=3), 65), (OwnModel, 11), (with_norms, 11)]
)
@pytest.mark.parametrize("extra", [(0, 0), (17, 4)])
@torch.no_grad()
def test_the_three_forms_agree(make, patch, extra):
    model, image = make().eval().double(), torch.randn(2, 2, patch + extra[0], patch + extra[1]).double()
    network, expected = fully_convolutional(model, patch), patch_by_patch(model, image, patch)
    torch.testing.assert_close(expected[:, :, -1, 0], model(image[:, :, -patch:, :patch]))
    torch.testing.assert_close(shift_and_stitch(network, image, patch), expected)
    torch.testing.assert_close(one_pass(network, image, patch), expected)


def test_the_published_size():
    assert sum(weight.numel() for weight in patch_classifier().parameters()) == 125_102


class Residual(OwnModel):
    def forward(self, x):
        return super().forward(x + x.flip(2))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nn.Sequential(nn.Conv2d(1, 1, 3, padding=1), nn.Flatten(), nn.Linear(121, 2)), "unpadded"),
        (Residual, "one chain"),
        (lambda: patch_classifier(maps=2), "does not take patches of 11x11"),
    ],
)
def test_surgery_refuses_what_it_would_change(make, message):
    model = make()
    with pytest.raises(WoptError, match=message):
        fully_convolutional(model, 11)
