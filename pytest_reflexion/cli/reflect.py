"""`reflexion reflect`: have a model fill in what could not be observed of stored failures."""

import argparse
import asyncio
from dataclasses import replace

from pytest_reflexion import assignment
from pytest_reflexion.cli import models
from pytest_reflexion.cli.context import answer
from pytest_reflexion.cli.memory import find, opened
from pytest_reflexion.cli.models import tell
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import count
from pytest_reflexion.memory.records import Entry
from pytest_reflexion.memory.store import Store
from pytest_reflexion.repair import endpoint, knowledge, prompts
from pytest_reflexion.repair.job import Asker
from pytest_reflexion.repair.prompts import Messages
from pytest_reflexion.repair.spending import BadReply, Halt
from pytest_reflexion.report import compact
from pytest_reflexion.state import State

_FIELDS = {"root_cause", "prevention", "lesson"}


def main(options: argparse.Namespace) -> int:
    where, model = (
        endpoint.take(options.base_url, options.api_key_env),
        options.reflect_model or options.model,
    )
    if not (model or options.dry_run):
        raise UserError("name a model with --model. Until then, nothing is sent.")
    account = models.account_for(options, model)
    with opened() as (store, root):
        named = [entry for name in options.ids for entry in find(store, name)[1]]
        # Those with a fix come first: of the others, a model can only guess.
        stored = named or store.entries(valuable_only=True) + store.entries(valuable_only=False)
        entries = {e.signature: e for e in stored if not e.reflection.keys() >= _FIELDS}.values()
        budget = compact.budget_of(assignment.current(State(root)))
        asked = [
            (e, prompts.to_historian(e, [k.fix for k in store.links(e.signature)], budget))
            for e in entries
        ]
        if options.dry_run:
            texts = [
                f"To {model or 'the model'} at {where.host}:\n\n{prompts.as_text(m)}"
                for _, m in asked
            ]
            return answer(
                options, [m for _, m in asked], "\n\n".join(texts) or "Nothing would be sent."
            )
        client = models.client_for(options, where, account)

        async def conduct() -> list[Entry]:
            try:
                return await _fill_in(store, asked, client, model)
            finally:
                await client.close()

        filled = asyncio.run(conduct())
    said = [
        line for e in filled for line in (f"{e.id}  {e.headline}", *(f"  {n}" for n in e.notes()))
    ]
    said += [f"Filled in {len(filled)} of {count(len(asked), 'failure')}.", models.costs(account)]
    value = {"filled": {e.id: e.reflection for e in filled}, "left": len(asked) - len(filled)}
    status = 1 if asked and not filled else 0
    return answer(options, value | {"models": account.report()}, "\n".join(said), status)


async def _fill_in(
    store: Store, asked: list[tuple[Entry, Messages]], client: Asker, model: str
) -> list[Entry]:
    """Each is saved as it comes. What a person wrote stays."""
    filled = []
    for number, (entry, messages) in enumerate(asked, 1):
        try:
            if not (notes := knowledge.notes_in(await client.ask(model, messages), model)):
                raise BadReply("the reply has none of the three lines")
        except BadReply as error:
            tell(f"{number}/{len(asked)} {entry.id}: {error}")
            continue
        except Halt as halt:
            tell(f"Stopped: {halt}.")
            break
        with store.writing():
            if latest := store.entry(entry.signature):
                filled.append(replace(latest, reflection=notes | latest.reflection))
                store.save(filled[-1])
        tell(f"{number}/{len(asked)} {entry.id}: done")
    return filled
