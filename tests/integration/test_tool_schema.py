#!/usr/bin/env python3
"""Holds `check`, a real spawn and a real JSON Schema validator to one another.

The environment names the programs. MUTANTS and SEED make a longer or another run.
"""

import copy
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    from jsonschema import Draft7Validator
except ImportError:
    print("SKIPPED: this needs Python's jsonschema (Debian: python3-jsonschema)")
    sys.exit(77)

ASSETS = Path(__file__).resolve().parents[2] / "assets"
DUNGEON = [os.environ["DUNGEON_TOOL"], "whole"]

MONSTER = {
    "flies": True, "armor": -128, "seed": 2**64 - 1, "speed": 2.5, "age": 1e300,
    "title": "@@rat", "mood": "@@home", "tint": "#ffcc88", "image": "@rat.png", "lair": "@lair.txt",
    "spawn": "@rat.prefab", "target": "#", "guards": ["#", "#/tail"], "reach": [1, 2],
    "drops": [{"name": "@?lair.txt", "weight": 255, "item": "@?rat.prefab", "tags": ["a", None]}],
    "stats": {"health": 3}, "voice": None,
}
TRANSFORM = {"position": [1, 2], "rotation": 90, "scale": [1, 2, 3]}
FIXED = {
    "rat.prefab": {"components": {"monster": {}}, "children": {"tail": {"children": {"tip": {}}}}},
    "king.prefab": {"base": "@rat.prefab", "pool": {"max": 2}, "components": {"boss": {}}},
}
PREFAB = {
    "$schema": "./game.schema.json",
    "base": "@king.prefab",
    "pool": {"prewarm": 1, "max": 4, "when_full": "recycle", "auto_despawn": "never",
             "memory_release_ttl": 1.5, "single_use": False},
    "transform": TRANSFORM,
    "components": {"monster": MONSTER, "boss": None, "gone": None},
    "children": {"pet": {"base": "@./rat.prefab", "components": {"monster": {"speed": None}}}},
}
SCENE = {
    "$schema": "./game.schema.json",
    "hatchery_scene": 1,
    "saved": False,
    "instances": [
        {"prefab": "@king.prefab", "name": "a", "group": 1, "transform": TRANSFORM,
         "components": {"monster": MONSTER}, "time_left": 2},
        {"prefab": "@king.prefab", "name": "b", "parent": "#a/tail", "sibling": 1, "inactive": True,
         "transform": {"position": ["inf", 0, 0], "rotation": {"exact": [0, 0, 0, 2]}},
         "components": {"monster": {"target": "#a", "speed": "nan"}},
         "children": {"tail": {"auto_despawn": "never", "children": {"tip": None}}}},
        {"prefab": "@rat.prefab", "node": "tail", "parent": "#b", "restored": True},
        {"prefab": "@rat.prefab", "components": None, "children": {"tail": {"children": None}}},
    ],
}
VALUES = [
    None, True, 0, 1, -1, 2, 0.5, 127, 128, 256, 1e39, -(2**63), 2**65, "", "calm", "never", "inf",
    "fail", "tail", "tail/tip", "a", "#", "#a", "#b", "#b/tail/tip", "#/tail", "#/nose", "#112233",
    "@", "@@", "@rat.png", "@?rat.png", "@gone.png", "@rat.prefab", "@?rat.prefab", "@king.prefab",
    "@gone.prefab", "@lair.txt", "@../up.png", "rat.prefab", [], [1], [1, 2], [None, None],
    [1, 2, 3], [0, 0, 0, 1], ["nan", 1, 1], ["#", None], [{}], {}, {"health": 1}, {"tip": {}},
    {"prefab": "@king.prefab"}, {"monster": {}}, {"exact": [1, 1, 1, 1]},
]
NAMES = [
    "", "x", "a/b", "..", "$schema", "stats.health", "tail", "TAIL", "tip", "base", "pool", "boss",
    "monster", "components", "children", "transform", "name", "node", "parent", "prefab",
    "time_left", "auto_despawn", "speed", "voice", "weight", "max", "scale",
]

# Faults that one file does not show, or that a schema cannot express.
BEYOND_A_SCHEMA = re.compile(
    "broken reference|has no child|has no component|no entry has the name|already the name|cycle"
    "|is full|of the type|letter case|cannot be a parent|\\.\\./"
)


def run(*command, status=(0,)):
    done = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8")
    assert done.returncode in status, f"{command[:3]}: exit {done.returncode}\n{done.stderr}"
    return done.stdout


def read_signed_64(digits):
    assert -(2**63) <= int(digits) < 2**63, f"some parsers refuse {digits}"
    return int(digits)


def validator_of(*tool):
    schema = json.loads(run(*tool, "schema"), parse_int=read_signed_64)
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def read_with_comments(path):
    text = re.sub(r'("(?:\\.|[^"\\])*")|//.*', lambda found: found[1] or "", path.read_text())
    return json.loads(re.sub(r",(\s*[]}])", r"\1", text))


def containers(value):
    if isinstance(value, (dict, list)):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def mutate(document, dice):
    slots = [(holder, key) for holder in containers(document)
             for key in (list(holder) if isinstance(holder, dict) else range(len(holder)))]
    holder, key = dice.choice(slots)
    value = copy.deepcopy(dice.choice(VALUES))
    action = dice.random()
    if key == "hatchery_scene" and action > 0.6 or key == "$schema":
        return
    if action <= 0.6:
        holder[key] = value
    elif action <= 0.7:
        del holder[key]
    elif isinstance(holder, list):
        holder.append(copy.deepcopy(holder[key]))
    else:
        name = dice.choice(NAMES)
        moved = holder.pop(key) if action <= 0.85 else value
        holder[name] = moved if name != "$schema" else "x"


def make_mutants(count, dice):
    mutants = {"m.prefab": PREFAB, "m.scene": SCENE}
    for number in range(count):
        kind, document = ("prefab", PREFAB) if number % 2 else ("scene", SCENE)
        document = copy.deepcopy(document)
        for _ in range(dice.choice([1, 1, 1, 2, 6])):
            mutate(document, dice)
        mutants[f"m{number}.{kind}"] = document
    return mutants


class Mutants(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        dice = random.Random(int(os.environ.get("SEED", 1)))
        cls.mutants = make_mutants(int(os.environ.get("MUTANTS", 800)), dice)
        cls.validator = validator_of(*DUNGEON)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            shutil.copy(ASSETS / "game/textures/smoke.png", folder / "rat.png")
            (folder / "lair.txt").write_text("damp")
            for key, document in {**FIXED, **cls.mutants}.items():
                (folder / key).write_text(json.dumps(document, indent=1))
            checked = run(*DUNGEON, "check", "-m", folder, "--json", status=(0, 1))
            played = run(os.environ["DUNGEON_PLAY"], folder, *cls.mutants)
        cls.faults = {key: [] for key in cls.mutants}
        for finding in map(json.loads, checked.splitlines()[:-1]):
            cls.faults[finding["file"]].append(finding)
        outcomes = [outcome.split(" ", 1) for outcome in played.split("\0")[:-1]]
        cls.outcomes = dict(zip(cls.mutants, outcomes, strict=True))

    def story(self, key):
        return f"\n{json.dumps(self.mutants[key])}\n{self.faults[key]}\n{self.outcomes[key]}"

    def test_there_are_good_and_bad_mutants(self):
        good = [key for key, faults in self.faults.items() if not faults]
        self.assertEqual(good[:2], ["m.prefab", "m.scene"], self.faults["m.scene"])
        self.assertTrue(0.1 < len(good) / len(self.mutants) < 0.9)

    # [T2]
    def test_check_finds_a_fault_exactly_when_a_spawn_fails(self):
        for key, (outcome, text) in self.outcomes.items():
            self.assertEqual(outcome, "failed" if self.faults[key] else "ok", self.story(key))

    def test_the_fault_that_stops_a_spawn_is_among_those_of_check(self):
        for key, (outcome, text) in self.outcomes.items():
            place = re.search(re.escape(key) + r":(\d+):(\d+)", text)
            if outcome == "failed" and place:
                places = [(fault["line"], fault["column"]) for fault in self.faults[key]]
                self.assertIn((int(place[1]), int(place[2])), places, self.story(key))

    # [T3]
    def test_the_schema_takes_what_spawns_and_refuses_the_rest(self):
        for key, document in self.mutants.items():
            error = next(self.validator.iter_errors(document), None)
            if not self.faults[key]:
                self.assertIsNone(error, self.story(key))
            elif any(not BEYOND_A_SCHEMA.search(fault["message"]) for fault in self.faults[key]):
                self.assertIsNotNone(error, self.story(key))

    def test_the_schema_takes_every_save(self):
        for outcome, text in self.outcomes.values():
            if outcome == "ok":
                self.validator.validate(json.loads(text))


class Schemas(unittest.TestCase):
    def assert_all_valid(self, validator, folder):
        paths = [*folder.glob("**/*.prefab"), *folder.glob("**/*.scene")]
        self.assertGreater(len(paths), 5)
        for path in paths:
            with self.subTest(path=path):
                validator.validate(read_with_comments(path))

    def test_the_stock_schema_takes_all_assets_and_refuses_a_bad_form(self):
        validator = validator_of(os.environ["STOCK_TOOL"])
        self.assert_all_valid(validator, ASSETS)
        for bad in [{"poll": {}}, {"components": {"any": 1}}, {"hatchery_scene": 1}, []]:
            self.assertFalse(validator.is_valid(bad), bad)

    @unittest.skipUnless(os.environ.get("DEMO_TOOL"), "the demo is not built")
    def test_the_demos_schema_takes_its_assets_and_refuses_a_misspelt_field(self):
        validator = validator_of(os.environ["DEMO_TOOL"])
        self.assert_all_valid(validator, ASSETS / "game/shooter")
        self.assertFalse(validator.is_valid({"components": {"hull": {"helth": 1}}}))

    # [T3]
    def test_a_field_has_its_type_range_names_default_and_doc(self):
        definitions = validator_of(*DUNGEON).schema["definitions"]
        components = definitions["prefab"]["properties"]["components"]
        fields = components["properties"]["monster"]["properties"]
        self.assertEqual(
            fields["armor"],
            {"type": ["integer", "null"], "minimum": -128, "maximum": 127, "default": 0},
        )
        self.assertEqual(fields["seed"]["maximum"], float(2**64 - 1))
        self.assertEqual(fields["mood"]["enum"], ["calm", "angry", "@@home", None])
        self.assertEqual(fields["mood"]["default"], "angry")
        self.assertEqual(fields["speed"]["default"], 0.1)
        self.assertEqual(
            fields["speed"]["description"], "In \"pixels\" a second; it's\nnever <b>negative</b>."
        )
        self.assertEqual(fields["stats"]["properties"]["health"]["default"], 10)
        self.assertEqual(fields["drops"]["items"]["properties"]["weight"]["default"], 1)

    def test_a_default_is_valid_where_it_stands(self):
        validator = validator_of(os.environ["DUNGEON_TOOL"], "odd")
        definitions = validator.schema["definitions"]

        def defaults(components):
            fields = components["properties"]["odd~{one}"]["properties"]
            return {name: field["default"] for name, field in fields.items() if "default" in field}

        self.assertEqual(defaults(definitions["prefab"]["properties"]["components"]), {})
        given = defaults(definitions["scene_components"])
        self.assertEqual(given, {"sight": "inf", "$ref": "nan", "words": ["one", None],
                                 "skins": [None, None], "limits": [1, "inf"]})
        entry = {"prefab": "@a.prefab", "components": {"odd~{one}": given}}
        validator.validate({"hatchery_scene": 1, "instances": [entry]})

    def test_odd_names_are_held_to_their_types(self):
        validator = validator_of(os.environ["DUNGEON_TOOL"], "odd", "--json")
        for name in ["$ref", 'it\'s "a/b"']:
            self.assertTrue(validator.is_valid({"components": {"odd~{one}": {name: 1}}}))
            self.assertFalse(validator.is_valid({"components": {"odd~{one}": {name: "1"}}}))

    def test_each_member_of_an_entry_is_described(self):
        members = validator_of(*DUNGEON).schema["definitions"]["scene_entry"]["properties"]
        self.assertEqual([name for name, schema in members.items() if not schema], ["$schema"])


if __name__ == "__main__":
    unittest.main()
