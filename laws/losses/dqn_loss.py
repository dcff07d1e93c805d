"""DQN's loss, gradients and TD errors are those of its definition.

The target is the n-step reward plus gamma to the n times the target network's value of the best
next action, and nothing follows a termination. With `double_q` the online network picks that
action. A dueling network adds a state's value to advantages that are centred over the actions. The
loss is the Huber or squared error, or with atoms the cross-entropy to the projected distribution,
weighted by the buffer and averaged over the steps after any burn-in. The buffer is handed each
row's error.

Promised by: the Rainbow paper (arXiv 1710.02298), which states all of these, and the docstring of
`DQNConfig.training`.
"""

from __future__ import annotations

from laws.support import gradient_steps, q_losses, setups
from laws.support.checks import Case, Checks

CHOICES = {
    "loss": ["huber", "mse", "atoms"],
    "replay": ["n_step", "multi_agent", "sequences"],
    "double_q": [False, True],
    "dueling": [False, True],
}
NUMBERS = {"gamma": {"default": 0.9, "low": 0.0, "high": 1.0}}
UNSUPPORTED = [
    {
        "case": {"replay": ["sequences"]},
        "when": {"ray": "<2.41"},
        "reason": "DQN's module has no recurrent state.",
    },
]
STOPS_EARLY = [
    {
        "case": {"replay": ["sequences"], "loss": ["atoms"], "dueling": [True]},
        "repro": "dqn_dueling_atoms_with_lstm",
    },
    {
        "case": {"replay": ["sequences"], "loss": ["atoms"], "dueling": [False]},
        "repro": "dqn_atoms_with_lstm",
    },
]


def check(case: Case, checks: Checks) -> None:
    recurrent = case.replay == "sequences"
    main = {
        "gamma": case.gamma,
        "n_step": 2 if case.replay == "n_step" else 1,
        "double_q": case.double_q,
        "dueling": case.dueling,
        "td_error_loss_fn": "mse" if case.loss == "mse" else "huber",
        "num_atoms": 6 if case.loss == "atoms" else 1,
        "v_min": -1.5,
        "v_max": 2.0,
    }
    if recurrent:
        main["burn_in_len"] = 2
    agents = "simultaneous" if case.replay == "multi_agent" else "single"
    config = setups.configure(
        algorithm="DQN", recurrent=recurrent, agents=agents, device=checks.device
    )
    config.training(**main)
    settings = {"default_policy": main}
    if agents != "single":
        overrides = {"gamma": 0.6, "double_q": False}
        overrides["td_error_loss_fn"] = "huber" if case.loss == "mse" else "mse"
        config.multi_agent(algorithm_config_overrides_per_module={"p1": overrides})
        settings = {"p0": main, "p1": {**main, **overrides}}
    elif recurrent and case.loss == "mse":
        overrides = {"burn_in_len": 1}
        config.multi_agent(algorithm_config_overrides_per_module={"default_policy": overrides})
        settings = {"default_policy": {**main, **overrides, "main": main}}
    gradient_steps.record(config)
    algo = setups.build(config)
    learner = gradient_steps.learner_of(algo)
    handed = [] if recurrent else q_losses.watch_priorities(algo.local_replay_buffer)
    if recurrent:
        checks.may_raise("episode_buffer_n_step_metric_is_tuple")
    if recurrent and case.loss == "atoms":
        checks.may_raise("dqn_atoms_with_lstm")
        if case.dueling:
            checks.may_raise("dqn_dueling_atoms_with_lstm")
    # The target network now prefers what the online network likes least.
    for module_id in settings:
        for parameter in learner.module[module_id]._target_af.parameters():
            parameter.neg_()

    met: set[str] = set()
    for iteration in range(3):
        gradient_steps.shake(learner, 0.4, seed=iteration)
        results = setups.train(algo)["learners"]
        steps = learner.take_steps()
        checks.equal("the modules trained", sorted(s.module_id for s in steps), sorted(settings))
        td_errors = {}
        for step in steps:
            own = settings[step.module_id]
            present = gradient_steps.check_step(
                checks,
                step,
                lambda defects, s=step, o=own: q_losses.dqn_loss(s, o, defects).terms["total_loss"],
                [q_losses.NO_DUELING, gradient_steps.BURN_IN_NOT_OVERRIDDEN],
            )
            loss = q_losses.dqn_loss(step, own, present)
            gradient_steps.check_reported(checks, results[step.module_id], loss.terms)
            td_errors[step.module_id] = loss.td_errors
            met |= loss.met
        if not recurrent:
            checks.equal("the TD errors for the buffer", dict(handed), td_errors, tolerance=1e-4)
            handed.clear()
    wanted = ["a termination", "a truncation", "a large error", "networks that disagree"]
    if not recurrent:
        wanted.append("unequal weights")
    if case.replay == "n_step":
        wanted.append("several steps")
    for situation in wanted:
        checks.needs(situation, situation in met)
