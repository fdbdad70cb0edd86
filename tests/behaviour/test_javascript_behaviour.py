"""The comparison of old and new JavaScript and TypeScript, through `check`."""

import json
import socket

import pytest

from support import NODE_MODULES, RUNNERS, needs, needs_runners

pytestmark = needs("node")

ID = "behaviour:changes"
FEE = "function fee(total) {\n  if (total >= 50) return 0;\n  return 5;\n}\nmodule.exports = { fee };\n"
SAME_FEE = "function fee(total) {\n  return total < 50 ? 5 : 0;\n}\nmodule.exports = { fee };\n"
SCRIPTS = {"node": "node --test", "jest": "jest", "mocha": "mocha", "vitest": "vitest run"}
CART = """import { FLOOR } from "@/limits";
export class Cart {
  #prices: number[];
  constructor(prices: number[], private coupon = 0) {
    this.#prices = [...prices];
  }
  async total(): Promise<number> {
    return less(this.#prices.reduce((sum, price) => sum + price, 0), this.coupon);
  }
}
const less = (amount: number, coupon: number): number => Math.max(FLOOR, amount - coupon);
"""


def started(project, runner, files):
    if runner != "node":
        (project.root / "node_modules").symlink_to(NODE_MODULES)
    package = json.dumps({"name": "shop", "scripts": {"test": SCRIPTS[runner]}})
    return project.commit({".gitignore": "node_modules\n", "package.json": package, **files})


def with_fee(project, runner="node", code=FEE):
    head = 'const { it } = require("node:test");\n' if runner == "node" else ""
    head += 'const assert = require("node:assert");\nconst { fee } = require("../shop.js");\n'
    project.tests = head + 'it("charges", () => {\n  assert.equal(fee(10), 5);\n  assert.equal(fee(80), 0);\n});\n'
    return started(project, runner, {"shop.js": code, "test/shop.test.js": project.tests})


@needs_runners
def test_a_tested_change_is_intended_under_a_runner_that_does_not_name_the_running_test(project):
    (project.root / "node_modules").symlink_to(RUNNERS)
    tests = 'const test = require("ava");\nconst { fee } = require("./shop.js");\n'
    tests += 'test("charges", (t) => { for (let total = 0; total < 45; total++) t.is(fee(total), 5); });\n'
    package = json.dumps({"name": "shop", "scripts": {"test": "ava"}})
    project.commit({".gitignore": "node_modules\n", "package.json": package, "shop.js": FEE, "test.js": tests})
    strict = FEE.replace("  if (total", '  if (total < 0) throw new RangeError("negative");\n  if (total')
    tests += 'test("refuses", (t) => { t.throws(() => fee(-3)); });\n'
    result = project.check({"shop.js": strict, "test.js": tests}, behaviour=True)
    assert (result.verdict, result.one("behaviour.intended").message) == ("ready", "fee(-1)"), result

    moved = project.commit().check({"shop.js": strict.replace(">=", ">")}, behaviour=True)
    pasted = moved.one("behaviour.unexplained").remedy.partition("this test: ")[2]
    assert project.check({"test.js": tests + pasted}, behaviour=True).verdict == "ready"


def test_a_refactor_is_ready(project):
    result = with_fee(project).check({"shop.js": SAME_FEE}, behaviour=True)
    assert result.verdict == "ready", result
    assert "no proof" in result[ID].reason


@pytest.mark.parametrize("runner", ["node", *(pytest.param(name, marks=needs(name)) for name in ("jest", "mocha"))])
def test_a_moved_boundary_asks_for_a_look_until_its_test_is_pasted(project, runner):
    result = with_fee(project, runner).check({"shop.js": FEE.replace(">=", ">")}, behaviour=True)
    found = result.one("behaviour.unexplained")
    assert (found.message, found.before, found.after) == ("fee(50)", "0", "5")

    tests = project.tests.replace("{ it }", "{ it, test }") + found.remedy.partition("this test: ")[2] + "\n"
    pasted = project.check({"test/shop.test.js": tests}, behaviour=True)
    assert pasted.verdict == "ready", pasted
    assert "behaviour.intended" in pasted.rules


@needs("vitest")
def test_a_private_function_of_typescript_is_reached_through_an_async_method_and_a_path_alias(project):
    tests = 'import { expect, it } from "vitest";\nimport { Cart } from "../src/cart";\n'
    tests += 'it("sums", async () => {\n  expect(await new Cart([3, 4], 2).total()).toBe(5);\n});\n'
    aliases = {
        "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"],}}} // A comment',
        "vitest.config.mjs": 'export default { resolve: { alias: { "@": "/src" } } };\n',
        "src/limits.ts": "export const FLOOR: number = 0;\n",
    }
    started(project, "vitest", {"src/cart.ts": CART, "test/cart.test.ts": tests, **aliases})
    result = project.check(
        {"src/cart.ts": CART.replace("Math.max(FLOOR, amount - coupon)", "amount - coupon")}, behaviour=True
    )
    found = result.one("behaviour.unexplained")
    assert found.message.startswith("new Cart([")
    assert found.before == "0"
    assert int(found.after) < 0


def test_a_branch_that_never_ran_is_not_ready(project):
    rare = SAME_FEE.replace("return total", "return (total * 7919) % 104729 === 77777 ? 1 : total")
    result = with_fee(project).check({"shop.js": rare}, behaviour=True)
    assert result.verdict == "attention"
    assert "ran all of shop.js, line 2" in result[ID].reason


@pytest.mark.parametrize(
    "effect",
    [
        'require("fs").writeFileSync(PLACE, "")',
        'require("fs/promises").appendFile(PLACE, "")',
        'require("child_process").execFileSync("touch", [PLACE])',
        'require("net").connect(PORT, "127.0.0.1")',
    ],
)
def test_an_invented_input_has_no_effect_even_without_a_sandbox(project, tmp_path, monkeypatch, effect):
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        place = tmp_path / "touched"
        head = f"const PLACE = {json.dumps(str(place))};\nconst PORT = {server.getsockname()[1]};\n"
        with_fee(project, code=head + FEE)
        acting = FEE.replace("  if", f"  if (total === 0) {{\n    try {{ {effect}; }} catch {{}}\n  }}\n  if")
        result = project.check({"shop.js": head + acting}, behaviour=True)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not place.exists()
    assert "fee(0) gets an answer from only one version." in result[ID].limitations
    assert result.verdict == "attention"
