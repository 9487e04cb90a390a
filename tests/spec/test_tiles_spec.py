import pytest

import rlfabric
from rlfabric import CheckError, InputError


def load(settings, observations=6, actions=2):
    spec = {"env": {"external": {"observations": observations, "actions": actions}}}
    return rlfabric.load(spec, settings={"agent.algorithm": "tile-actor-critic", **settings})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"agent.bins": [4, 4]}, r"agent.bins.* 2 values, and there are 6 observations"),
        ({"agent.bins": 1}, r"agent.bins.* greater than or equal to 2"),
        ({"agent.tilings": 0}, r"agent.tilings.* greater than or equal to 1"),
        ({"agent.tilings": 2, "agent.tile_dimensions": 2}, r"agent.tilings.* use at least 3"),
        ({"agent.tile_dimensions": 7}, r"agent.tile_dimensions.* choose from 1 to 6"),
        ({"agent.bins": 256, "agent.tile_dimensions": 6}, r"past the limit .* lower agent.bins"),
        ({"agent.actor_rate": 64}, r"agent.actor_rate.* choose from"),
        ({"hardware.weight_bits": 25}, r"hardware.weight_bits.* less than or equal to 24"),
    ],
)
def test_a_bad_spec_is_refused_with_its_key(settings, message):
    with pytest.raises(InputError, match=message):
        load(settings)


def test_wider_weights_are_finer_unless_a_fraction_is_given():
    usual = load({}).config.agent
    wide = load({"hardware.weight_bits": 20, "hardware.critic_fraction_bits": 15}).config.agent
    assert (wide.actor.lowest, wide.actor.fraction) == (
        usual.actor.lowest,
        usual.actor.fraction + 4,
    )
    assert wide.critic.resolution == usual.critic.resolution


def test_the_tilings_are_part_of_the_gateware_and_the_rates_are_not():
    usual = load({"agent.bins": 4}).design_id
    assert load({"agent.bins": 4, "agent.actor_rate": 1}).design_id == usual
    assert load({"agent.bins": 3}).design_id != usual


def test_weights_that_need_too_many_single_port_rams_are_refused_before_synthesis(tmp_path):
    design = load({"agent.tilings": 8, "agent.bins": 4, "agent.tile_dimensions": 4}, actions=5)
    with pytest.raises(CheckError, match=r"needs 6 single-port RAMs .* 5 for `actor` .* are 4"):
        rlfabric.build(design, board="icebreaker", out=tmp_path)
