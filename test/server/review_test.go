//go:build tools

package server

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"temper/internal/app/review"
	"temper/test/rig"
)

// hands are how a person works the page.
type hands struct {
	press func(selector string)
	// comment writes on a row of the diff, and keeps that.
	comment func(row, text string)
}

func byMouse(b browser) hands {
	return hands{b.press, func(row, text string) {
		b.press(row + " button")
		b.do(chromedp.KeyEvent(text))
		b.press(".thread .primary")
	}}
}

func byKeys(b browser) hands {
	return hands{b.activate, func(row, text string) {
		file, _, _ := strings.Cut(row, "-")
		b.reach(file+" > summary", "j")
		b.reach(row+" button", kb.ArrowDown)
		b.do(chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(text))
		b.activate(".thread .primary")
	}}
}

func fileOf(path string) string { return "#" + review.KeyOf(path) }

// reviews reads a change of 40 files, sends three comments back, reads what came of those, and merges.
func (b browser) reviews(with hands, width int) {
	b.Sh(`mkdir docs; for i in $(seq 11 49); do printf '# Page\nold\nend\n' >docs/$i.md; done
		git add -A; git commit -qm docs`)
	b.enter()
	b.do(chromedp.EmulateViewport(int64(width), 800))
	b.finished(`{"goal": "Revise the docs"}`)
	b.sees(".changes > header", "40 files")
	b.until("document.querySelectorAll('#files li').length == 40")
	for i, row := range []string{fileOf("answer") + "-R1", fileOf("docs/12.md") + "-L2", fileOf("docs/49.md") + "-R2"} {
		text := fmt.Sprint("Remark <", i, ">")
		with.comment(row, text)
		b.sees(row+" + .thread .text", text)
	}
	b.sees("#send", "Send back 3 comments")
	b.sees(fileOf("docs/49.md")+" .f", "# Page") // Its colours have come since the page.
	b.fits(width)
	b.photograph(fmt.Sprint("review-", width))
	with.press("#send")
	b.sees("#since[aria-current]", "Since")
	b.sees("#diff", "+reviewed")
	b.sees("#standing", "verified")
	b.until("document.querySelectorAll('.file').length == 1 && !document.querySelector('.comment')")
	b.Holds(b.Sh(`cat "$HOME"/prompt.*`), "answer:1\n> 42\nRemark <0>\n\n"+
		"docs/12.md, removed line 2\n> old\nRemark <1>\n\ndocs/49.md:2\n> new\nRemark <2>")
	b.sees("#merge", "Merge into main")
	with.press("#merge")
	b.sees("#reason", "Merged into main")
	b.sees("#decided", "Merged by reviewer in the web dashboard")
	b.fits(width)
	b.Holds(b.Sh("cat docs/49.md"), "new", "reviewed")
}

func (b browser) reviewsAConfig() {
	b.enter()
	b.open("/new/generate")
	b.submit("#text", "Write the Dockerfile")
	byMouse(b).comment(fileOf("Dockerfile")+"-R1", "Take the slim image")
	b.sees("#send", "Send back 1 comment")
	b.press("#send")
	b.sees("#diff", "−FROM node:22")
	b.sees("#reason", "all of it, not only what came since")
	b.press("#all-changes")
	b.sees("#diff", "+USER node")
	b.press("#write")
	b.sees("#standing", "applied")
	b.Holds(b.Sh("cat Dockerfile"), "node:22-slim")
}

func (b browser) readsAConfigsWarnings() {
	b.enter()
	b.open("/new/generate")
	b.submit("#text", "Copy what is missing in a Dockerfile")
	b.sees("#caveats", "there is no yarn.lock")
	b.sees("#caveats", "there is no absent.txt")
	b.sees(fileOf("Dockerfile")+"-R2 .mark", "yarn.lock")
	b.lacks("#write.primary")
	b.isAccessible("warnings")
	b.press("#write")
	b.sees("#standing", "applied")
	b.sees("#caveats", "there is no yarn.lock")
}

func (b browser) withATestScript() {
	b.Write(rig.Files{"test.sh": "grep -q 42 answer\n", "temper.toml": `verify.checks = ["sh test.sh"]` + "\n"})
	b.Sh("git add -A; git commit -qm test")
}

func (b browser) readsFoldsAndMarks() {
	b.withATestScript()
	b.enter()
	b.finished(`{"goal": "Weaken the test, and add much"}`)
	b.sees(".file summary", "test.sh")
	b.sees(fileOf("test.sh")+" .mark", "With the original versions")
	for name, fold := range map[string]string{"a.png": "binary", "data.txt": "large", "yarn.lock": "generated"} {
		b.sees(fileOf(name)+":not([open]) summary", fold)
	}
	b.sees(fileOf("tool.py")+" .k", "def")
	b.until("document.querySelectorAll('.patch tr').length < 20")

	// A comment is edited and removed. One that is being written outlasts the page.
	row := fileOf("tool.py") + "-R2"
	byMouse(b).comment(row, "First")
	b.press(row + " + .thread [data-edit]")
	b.do(chromedp.KeyEvent(" thoughts"), chromedp.Reload())
	b.holdsText(row+" + .thread textarea", "First thoughts")
	b.press(".thread .primary")
	b.sees(row+" + .thread .text", "First thoughts")
	b.sees("#send", "Send back 1 comment")
	b.press(fileOf("tool.py") + "-R1 button")
	b.isAccessible("marks")
	b.press(".thread [data-close]")
	b.press(row + " + .thread button[id*=remove]")
	b.lacks(".comment")

	b.press(fileOf("data.txt") + " summary")
	b.sees(fileOf("data.txt")+"-R900", "900")

	b.finished(`{"goal": "Add a tool"}`)
	b.sees(fileOf("tool.py")+" .mark", "Unchecked")
}

func (b browser) readsFaultsAndDoubts() {
	const test = "import unittest\nfrom shop import fee\n\nclass Fee(unittest.TestCase):\n" +
		"    def test_small(self):\n        self.assertEqual(fee(1), 5)\n"
	b.Write(rig.Files{
		".gitignore": "__pycache__\n", "test_shop.py": test,
		"shop.py": "def fee(total):\n    return 5\n\ndef tax(total):\n    return total // 5\n",
		b.InHome("solution/shop.py"): "FREE = 50\n\ndef fee(total):\n    if total >= FREE:\n        return 0\n" +
			"    return 5\n\ndef tax(total):\n    return 0\n",
		b.InHome("solution/test_shop.py"): test + "    def test_large(self):\n        self.assertEqual(fee(80), 0)\n",
	})
	b.Sh("git add -A; git commit -qm shop")
	b.enter()
	b.finished(`{"goal": "Ship for free", "checks": ["python3 -m unittest -v"]}`)
	shop := fileOf("shop.py")
	b.sees(".file summary", "test_shop.py")
	b.sees(shop+"-R1 .mark", "No test notices")
	b.sees(shop+"-R8", "Doubt: tax in shop.py now returns the same for all arguments")
	// An empty line is as high as any other.
	b.until(fmt.Sprintf("document.querySelector(%q).offsetHeight > 10", shop+"-R2"))
}

func (b browser) updatesAndMerges() {
	b.enter()
	b.finished(`{"goal": "Fix it"}`)
	b.lacks("#update")
	byMouse(b).comment(fileOf("answer")+"-R1", "Why this number?")
	b.sees("#pending", "1 comment")
	b.press("#merge")
	b.sees("#question", "1 comment would stay unsent")
	b.press("#no")
	b.lacks("#question")
	b.press(".thread button[id*=remove]")
	b.lacks(".comment")
	b.Sh("echo 40 >answer; git commit -qam other")
	b.press("#merge")
	b.sees("[role=alert]", "Try: “Update” has the agent resolve it")
	b.sees("#unjudged", "Merge unjudged")
	b.sees("#update", "Update onto main")
	b.press("#update")
	b.sees("#diff", "−40")
	b.sees("#standing", "verified")
	b.Sh("echo more >README.md; git add -A; git commit -qm more")
	b.press("#merge")
	b.sees("#reason", "the merged tree was judged, and is verified")
}
