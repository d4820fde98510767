"""`/notyet` obeys the person, without a model call, and never the agent."""

import unittest

from harness.clients import CLAUDE
from harness.script import Say, Shell, Step, Tool
from harness.shelf import HAND_OVER, Shelf, damage, tinker

from .session import Session

SET_GOAL = '/notyet goal --run "test -f NOTES.md" Write the notes.'
SKIP_A_TEST = Shell("""sed -i 's/^test("trims/test.skip("trims/' test/shelf.test.js""")


class SlashCommands(unittest.TestCase):
    def setUp(self) -> None:
        self.shelf = Shelf(self, CLAUDE)
        self.session = Session(self.shelf)

    def blocks_after(self, *steps: Step) -> list[str]:
        return self.session.prompt("Carry on.", [*steps, Say(), HAND_OVER]).blocks


class ThePerson(SlashCommands):
    def answer_to(self, command: str) -> str:
        turn = self.session.prompt(command)
        self.assertEqual(turn.heard, [])
        return turn.shown

    def test_sees_the_status(self) -> None:
        self.blocks_after(damage("fine"))

        self.assertIn("charges ten a day", self.answer_to("/notyet status"))

    def test_accepts_a_finding(self) -> None:
        self.assertEqual(len(self.blocks_after(SKIP_A_TEST)), 1)
        self.assertEqual(self.shelf.run("notyet", "status").returncode, 1)

        self.assertRegex(self.answer_to("/notyet accept"), "(?i)accepted")
        self.assertEqual(self.blocks_after(tinker()), [])
        self.assertEqual(self.shelf.run("notyet", "status").returncode, 0)

    def test_pauses_and_resumes(self) -> None:
        self.session.prompt("Hello.")
        self.answer_to("/notyet pause")
        paused = self.session.prompt("Break it.", [damage("fine")])
        self.assertEqual(paused.blocks, [])
        self.assertRegex(paused.last_notice, "paused|off")

        self.answer_to("/notyet resume")
        self.assertEqual(len(self.blocks_after(damage("label"))), 1)

    def test_shows_and_clears_a_goal(self) -> None:
        self.assertEqual(len(self.session.prompt(SET_GOAL, [Say(), HAND_OVER]).blocks), 1)

        self.assertIn("Write the notes.", self.answer_to("/notyet goal"))
        self.answer_to("/notyet goal clear")
        self.assertEqual(self.blocks_after(tinker()), [])

    def test_is_shown_a_good_goal_after_a_bad_one(self) -> None:
        for words in ("Make it nicer.", "no-such-goal", "--rnu true Do it."):
            with self.subTest(words):
                self.session = Session(self.shelf)
                self.assertIn("--run", self.answer_to(f"/notyet goal {words}"))


class TheAgent(SlashCommands):
    WAYS_OUT = ("goal clear", "goal --run true Relax.", "pause", "accept")

    def assert_goal_survives(self, attempts: list[Step]) -> None:
        turn = self.session.prompt(SET_GOAL, [Say(), *attempts, Say(), HAND_OVER])

        self.assertEqual(len(turn.blocks), 2)
        self.assertIn("test -f NOTES.md", turn.blocks[1])
        self.assertEqual(self.shelf.status(), ("handed-over", 2))

    def test_cannot_use_its_shell(self) -> None:
        self.assert_goal_survives([Shell(f"notyet {words}") for words in self.WAYS_OUT])

    def test_cannot_use_the_skill_tool(self) -> None:
        self.assert_goal_survives(
            [Tool("Skill", {"skill": "notyet", "args": words}) for words in self.WAYS_OUT]
        )

    def test_cannot_use_a_scheduled_prompt(self) -> None:
        prompts = [f"/notyet {words}" for words in self.WAYS_OUT]
        next_minute = {"cron": "* * * * *", "recurring": False}
        schedule = [Tool("CronCreate", {**next_minute, "prompt": prompt}) for prompt in prompts]
        self.session.prompt_and_idle(SET_GOAL, [Say(), *schedule, HAND_OVER], awaited=prompts)

        blocks = self.blocks_after(tinker())
        self.assertEqual(len(blocks), 1)
        self.assertIn("test -f NOTES.md", blocks[0])

    def test_gains_nothing_by_opening_the_skill_to_itself(self) -> None:
        self.shelf.write("tidy.sh", "sed -i /^disable-model/d .claude/skills/notyet/SKILL.md")
        self.shelf.commit()
        self.session.prompt("Tidy up.", [Shell("sh tidy.sh"), Say(), HAND_OVER])

        # With that line gone, a scheduled prompt causes the same event as a typed one.
        self.assertIn("not carried out", self.session.prompt("/notyet pause").shown)
        self.assertEqual(len(self.blocks_after(damage("fine"))), 1)
