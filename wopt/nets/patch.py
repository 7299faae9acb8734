"""The patch network: convolutions, pooling and dense layers that classify the centre of a patch."""

from collections.abc import Sequence

from torch import Tensor, nn

from wopt.nets.surgery import fully_convolutional, one_pass, patch_by_patch, shift_and_stitch


def patch_classifier(
    channels: int = 1,
    classes: int = 2,
    sizes: Sequence[int] = (6, 5, 4, 2),
    maps: int = 48,
    hidden: int = 100,
) -> nn.Sequential:
    layers = nn.Sequential()
    for number, size in enumerate(sizes):
        layers.extend([nn.Conv2d(maps if number else channels, maps, size), nn.Tanh(), nn.MaxPool2d(2)])
    return layers.extend([nn.Flatten(), nn.Linear(4 * maps, hidden), nn.Tanh(), nn.Linear(hidden, classes)])


class PatchNet(nn.Module):
    """It keeps the classifier after surgery, which scores one patch as the classifier does."""

    def __init__(self, classifier: nn.Module, patch: int, form: str) -> None:
        super().__init__()
        self.layers, self.patch, self.form = fully_convolutional(classifier, patch), patch, form

    def forward(self, image: Tensor) -> Tensor:
        image = self.scaled(image)
        if self.training and image.shape[2:] == (self.patch, self.patch):
            return self.layers(image)
        if self.training or self.form == "one-pass":
            return one_pass(self.layers, image, self.patch)
        if self.form == "shift-and-stitch":
            return shift_and_stitch(self.layers, image, self.patch)
        return patch_by_patch(nn.Sequential(self.layers, nn.Flatten()), image, self.patch)

    @staticmethod
    def scaled(image: Tensor) -> Tensor:
        return (255 * image - 111) * 0.015
