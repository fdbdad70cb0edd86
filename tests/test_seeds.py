from pathlib import Path

import fuzzing
import pytest

SEEDS = Path(__file__).parent / "seeds"


@pytest.mark.parametrize("seed", sorted(SEEDS.glob("*/*")), ids=lambda seed: f"{seed.parent.name}/{seed.name}")
def test_each_fuzz_target_holds_for_its_seeds_wherever_they_are_cut(seed):
    text = seed.read_text()
    assert text
    for end in range(len(text) + 1):
        getattr(fuzzing, seed.parent.name.replace("-", "_"))(text[:end])
