"""Embed the catalogue with each shipped encoder, tuned and not. Run it after changing either."""

import numpy as np
from safetensors.numpy import save_file

from misstep.embeddings.encoder import BASE_MODELS, choose_encoder
from misstep.taxonomy.naming.kind_embeddings import SHIPPED, embed_kinds, shipped_file


def main() -> None:
    tuned = [choose_encoder(name) for name in BASE_MODELS]
    encoders = {shipped_file(one): one for own in tuned for one in (own, own.untuned)}
    SHIPPED.mkdir(exist_ok=True)
    for outdated in set(SHIPPED.iterdir()) - encoders.keys():
        outdated.unlink()
    for file, encoder in encoders.items():
        arrays = embed_kinds(encoder).items()
        save_file({name: np.ascontiguousarray(array, np.float16) for name, array in arrays}, file)
        print(file)


if __name__ == "__main__":
    main()
