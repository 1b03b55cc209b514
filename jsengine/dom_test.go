package jsengine

import "testing"

const (
	page = "new DOMParser().parseFromString(`<!doctype html><title> A  page </title><div id=main class='a b' data-user-id=7>" +
		"<ul><li>1<li class=x>2<!--c--><li>3<b>!</b><li lang=en-GB>4</ul><p>One&nbsp;&amp; <a HREF='/x?a&amp;b'>two</a><br>" +
		"<script>if (a < b) c()</script></div><table><tr><th>h<tr><td>c<td>d</table>`, 'text/html')"
	feed = "new DOMParser().parseFromString(`\ufeff<?xml version='1.1' encoding='ISO-8859-1'?><!DOCTYPE rss [<!ENTITY co 'A &amp; &b;'><!ENTITY b 'B'>]>" +
		"<rss xmlns:dc='urn:dc'><Item z='9007199254740993' a='&co;'><dc:creator>é&nbsp;<![CDATA[<i>]]></dc:creator><link/></Item></rss>`, 'application/xml')"
)

func TestHTML(t *testing.T) {
	checkExpressions(t, []expression{
		{`((d) => [d.title, d.body.children.length, d.getElementById("main").dataset, d.links[0].href, d.documentElement.tagName])(` + page + `)`,
			`["A page",2,{"userId":"7"},"/x?a&b","HTML"]`},
		{page + `.querySelector("p")`, `"<p>One&nbsp;&amp; <a href=\"/x?a&amp;b\">two</a><br><script>if (a < b) c()</script></p>"`},
		{`new DOMParser().parseFromString(("<p>" + "&lt;".repeat(1e3)).repeat(300), "text/html").body.textContent.length`, `300000`},
		{page + `.querySelector("ul").innerHTML`, `"<li>1</li><li class=\"x\">2<!--c--></li><li>3<b>!</b></li><li lang=\"en-GB\">4</li>"`},
		{page + `.querySelector("table").rows.map((row) => row.cells.map((cell) => cell.innerText))`, `[["h"],["c","d"]]`},
		{`new DOMParser().parseFromString("<table><tfoot><tr><td>f<tbody><tr><td colspan=2>b<td>c<thead><tr><th>h", "text/html").querySelector("table")
			.rows.map((row) => row.rowIndex + ":" + row.cells.map((cell) => cell.textContent + cell.cellIndex + cell.colSpan))`, `["0:h01","1:b02,c11","2:f01"]`},
		{`new DOMParser().parseFromString("<a href='https://x.example/p?q' style='Font-Size: 1px; top:0'></a><a href=/r#s></a>", "text/html")
			.links.map((a) => [a.hostname, a.pathname + a.search + a.hash, a.style.fontSize])`, `[["x.example","/p?q","1px"],["","/r#s",null]]`},
		{`new DOMParser().parseFromString("<form><input><input type=CheckBox></form>", "text/html").forms[0].elements.map((e) => [e.type, e.value])`,
			`[["text",""],["checkbox","on"]]`},
		{`((li) => [li.previousElementSibling.textContent, li.nextSibling.lastChild.nodeName, li.closest(".a").classList.contains("b"),
			li.parentNode.children[1] === li, li.childNodes.map((n) => n.nodeType), li.getAttribute("id"), li.attributes, li.matches("ul > *")])(` + page + `.querySelector(".x"))`,
			`["1","B",true,true,[3,8],null,[{"name":"class","value":"x"}],true]`},
	})
	checkRefusals(t, []expression{
		{page + `.querySelector("script").remove()`, "read-only"},
		{page + `.body.textContent = ""`, "read-only"},
		{page + `.querySelector("a:hover")`, "there is no :hover"},
		{page + `.querySelector("> a")`, ":scope"},
		{page + `.querySelector("a[href")`, "a ] is missing"},
		{`new DOMParser().parseFromString("<div>".repeat(600), "text/html")`, "512"},
		{`new DOMParser().parseFromString("<a " + Array.from({length: 2e4}, (_, i) => "a" + i).join(" ") + ">", "text/html")`, "more than 10000 attributes"},
		{`new DOMParser().parseFromString("&lt;".repeat(3e5), "text/html")`, "more than 250000 ampersands"},
		{`new DOMParser().parseFromString("a")`, `"text/html" or "text/xml"`},
	})
}

func TestSelectors(t *testing.T) {
	for selector, want := range map[string]string{
		"LI:first-child, li:last-of-type": "1 4", "li:nth-child(odd)": "1 3!", "li:nth-last-child(-n + 2)": "3! 4", "li:nth-of-type(2)": "2",
		".x + li": "3!", ".x~li": "3! 4", "#main.b > ul li:not(.x, [lang])": "1 3!", "li:has(> b)": "3!", "li:has(+ .x)": "1", "li:has(~ li b)": "1 2",
		"[lang|=en]": "4", `a[href^="/X" i]`: "two", "[href$=b], [class~=x], [lang*='-']": "2 4 two", ":is(tr, p) > :only-child": "h",
		`li:contains("3")`: "3!", "div div": "", ":scope > head": " A  page ", `#\6d ain b`: "!",
	} {
		if got := eval(t, "return "+page+`.querySelectorAll(input).map((e) => e.textContent).join(" ")`, selector); got != `"`+want+`"` {
			t.Errorf("%s: got %s, want %q", selector, got, want)
		}
	}
}

func TestALongSelectorDoesNotBacktrack(t *testing.T) {
	checkExpressions(t, []expression{{
		`new DOMParser().parseFromString("<div>".repeat(400), "text/html").querySelectorAll("p " + "div ".repeat(50)).length`, `0`}})
}

func TestXML(t *testing.T) {
	checkExpressions(t, []expression{
		{feed + `.documentElement.innerHTML`, "\"<Item z=\\\"9007199254740993\\\" a=\\\"A &amp; B\\\"><dc:creator>é\u00a0&lt;i&gt;</dc:creator><link/></Item>\""},
		{`((d) => [d.querySelector("item"), d.querySelector("Item creator").tagName, d.querySelector("dc\\:creator").localName,
			d.getElementsByTagName("dc:creator").length, d.getElementsByTagNameNS("urn:dc", "creator")[0].childNodes.length])(` + feed + `)`,
			`[null,"dc:creator","creator",1,1]`},
	})
	xml := func(text string) string { return "new DOMParser().parseFromString(`" + text + "`, 'text/xml')" }
	checkRefusals(t, []expression{
		{xml("<a>\n<b></a>"), "line 2, column 8: <b> is closed by </a>"},
		{xml("<a><b/>"), "ends inside <a>"},
		{xml("<a/><a/>"), "second root"},
		{xml(""), "no element"},
		{xml(`<!DOCTYPE a [<!ENTITY x SYSTEM "outside.txt">]><a>&x;</a>`), "never read"},
		{xml(`<!DOCTYPE a [<!ENTITY x "&x;">]><a>&x;</a>`), "contains itself"},
	})
}
