"""Exports of literature: a document for each record, and each in the same shape."""

import pytest

from dendrosearch import DendrosearchError
from tests.data.formats.test_formats import read_file

RIS = """TY  - JOUR
AU  - Müller, Eva
AU  - Li, Bo
TI  - How bones
  grow
AB  - They grow 5% & more.
PY  - 2019/03/01/
KW  - bone
KW  - growth
DO  - 10.1000/a_{n}
ER  -

"""
MEDLINE = """PMID- 1{n}
DP  - 2019 Mar 1
TI  - How bones
      grow
LID - S0001 [pii]
LID - 10.1000/a_{n} [doi]
AB  - They grow 5% &
      more.
FAU - Müller, Eva
AU  - Müller E
FAU - Li, Bo
AU  - Li B
OT  - bone
MH  - growth

"""
WOS = """PT J
AF Müller, Eva
   Li, Bo
TI How bones
   grow
DE bone; growth
AB They grow 5% & more.
PY 2019
DI 10.1000/a_{n}
ER

"""
TAGGED_ENDNOTE = """%0 Journal Article
%A Müller, Eva
%A Li, Bo
%T How bones grow
%X They grow 5% & more.
%D 2019
%K bone
growth
%R 10.1000/a_{n}

"""
BIBTEX = r"""@Article{key{n},
  author = {M{\"u}ller, Eva and Li, Bo},
  title = "How {bones}
    grow",
  abstract = {They grow 5\% \& more.},
  year = 2019, keywords = {bone, growth}, doi = {10.1000/a\_{n}},
}
"""
PUBMED = """<PubmedArticle><MedlineCitation><PMID>1{n}</PMID><Article>
<Journal><JournalIssue><PubDate><MedlineDate>2019 Mar-Apr</MedlineDate></PubDate></JournalIssue>
</Journal><ArticleTitle>How <i>bones</i> grow</ArticleTitle>
<Abstract><AbstractText>They grow 5% &amp; more.</AbstractText></Abstract><AuthorList>
<Author><LastName>Müller</LastName><ForeName>Eva</ForeName></Author>
<Author><LastName>Li</LastName><ForeName>Bo</ForeName></Author></AuthorList></Article>
<KeywordList><Keyword>bone</Keyword><Keyword>growth</Keyword></KeywordList></MedlineCitation>
<PubmedData><ArticleIdList><ArticleId IdType="doi">10.1000/a_{n}</ArticleId></ArticleIdList>
</PubmedData></PubmedArticle>"""
JATS = """<article><front><article-meta><article-id pub-id-type="doi">10.1000/a_{n}</article-id>
<title-group><article-title>How bones grow</article-title></title-group><contrib-group>
<contrib contrib-type="author"><name><surname>Müller</surname><given-names>Eva</given-names></name>
</contrib><contrib contrib-type="author"><name><surname>Li</surname><given-names>Bo</given-names>
</name></contrib></contrib-group><pub-date><year>2019</year></pub-date>
<abstract><p>They grow 5% &amp; more.</p></abstract><kwd-group><kwd>bone</kwd><kwd>growth</kwd>
</kwd-group></article-meta></front></article>"""
ENDNOTE = """<record><contributors><authors><author><style>Müller, Eva</style></author>
<author><style>Li, Bo</style></author></authors></contributors><titles><title><style>How bones
grow</style></title></titles><keywords><keyword>bone</keyword><keyword>growth</keyword></keywords>
<dates><year>2019</year></dates><abstract><style>They grow 5% &amp; more.</style></abstract>
<electronic-resource-num>10.1000/a_{n}</electronic-resource-num></record>"""
ERIC = """OWN - ERIC
TI  - How bones grow
AU  - Müller, Eva
AU  - Li, Bo
OT  - bone
OT  - growth
DP  - 2019
AB  - They grow 5% & more.
LID - http://dx.doi.org/10.1000/a_{n}
OID - EJ{n}

"""
COCHRANE = """Record #{n} of 2
ID: CN-{n}
AU: Müller, Eva
AU: Li, Bo
TI: How bones grow
YR: 2019
KY: bone; growth
DOI: 10.1000/a_{n}
AB: They grow 5% & more.

"""
EMBASE = """"TITLE","How bones grow"
"AUTHOR NAMES","Müller, Eva","Li, Bo"
"PUBLICATION YEAR","2019"
"AUTHOR KEYWORDS","bone","growth"
"ABSTRACT","They grow 5% & more."
"DOI","10.1000/a_{n}"

"""
ROW = 'How bones grow,"Müller, Eva; Li, Bo",2019,They grow 5% & more.,bone; growth,10.1000/a_{n}\n'


def two(record):
    return record.replace("{n}", "1") + record.replace("{n}", "2")


EXPORTS = {
    "a.ris": two(RIS),
    "ris.txt": "Provider: a database\n\n" + two(RIS).replace("\n", "\r\n"),
    "pasted.ris": two(RIS).replace("AB  - ", "AB\xa0 -\xa0"),
    "a.enw": two(TAGGED_ENDNOTE),
    "a.nbib": two(MEDLINE),
    "ebsco.ris": two(RIS).replace("DO  -", "L3  -"),
    "eric.nbib": two(ERIC),
    "cochrane.txt": two(COCHRANE),
    "embase.csv": '"SEARCH QUERY","bone"\n\n' + two(EMBASE),
    "savedrecs.txt": f"\ufeffFN Web of Science\nVR 1.0\n{two(WOS)}EF\n",
    "a.bib": "% Saved by hand\n" + two(BIBTEX),
    "bibtex.txt": two(BIBTEX),
    "pubmed.xml": f"<PubmedArticleSet>{two(PUBMED)}</PubmedArticleSet>",
    "pmc.xml": f"<pmc-articleset>{two(JATS)}</pmc-articleset>",
    "endnote.xml": f"<xml><records>{two(ENDNOTE)}</records></xml>",
    "scopus.csv": "Title,Authors,Year,Abstract,Author Keywords,DOI\n" + two(ROW),
    "lens.csv": "Title,Author/s,Publication Year,Abstract,Keywords,DOI\n" + two(ROW),
    "zotero.csv": "Title,Author,Publication Year,Abstract Note,Manual Tags,DOI\n" + two(ROW),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_record_has_the_same_shape(tmp_path, name):
    documents = read_file(tmp_path, name, EXPORTS[name])
    assert [each.link for each in documents] == [f"https://doi.org/10.1000/a_{n}" for n in "12"]
    assert documents[0].id != documents[1].id
    for _, title, text, fields, *_ in documents:
        assert (title, text, fields["year"]) == ("How bones grow", "They grow 5% & more.", 2019)
        assert fields["authors"] == ["Müller, Eva", "Li, Bo"]
        assert fields["keywords"] == ["bone", "growth"]


@pytest.mark.parametrize("name", ["a.ris", "savedrecs.txt", "a.bib", "pubmed.xml"])
def test_an_export_that_is_cut_short_is_named(tmp_path, name):
    with pytest.raises(DendrosearchError, match=name):
        read_file(tmp_path, name, EXPORTS[name][:-40])


def test_reuters_stories(tmp_path):
    story = (
        '<REUTERS LEWISSPLIT="TRAIN" NEWID="{n}">\n<DATE>26-FEB-1987 15:01:01.79</DATE>\n'
        "<TOPICS><D>cocoa</D><D>ship</D></TOPICS>\n<TEXT>&#2;\n<TITLE>COCOA &lt;CCO></TITLE>\n"
        "<DATELINE>BAHIA</DATELINE><BODY>Showers fell.\n&#3;</BODY></TEXT>\n</REUTERS>\n"
    )
    first, second = read_file(
        tmp_path, "a.sgm", f'<!DOCTYPE lewis SYSTEM "lewis.dtd">\n{two(story)}'
    )
    assert (first.id, second.id, first.title, first.text) == (
        "1",
        "2",
        "COCOA <CCO>",
        "Showers fell.",
    )
    assert first.fields["topics"] == ["cocoa", "ship"]


@pytest.mark.parametrize(
    ("around", "record"),
    [
        ("<rss><channel><title>News</title>{}</channel></rss>",
         "<item><title>T{n}</title><description>&lt;p&gt;words&lt;/p&gt;</description></item>"),
        ('<feed xmlns="urn:a">{}</feed>',
         "<entry><title>T{n}</title><summary>words</summary></entry>"),
        ("<docs>{}</docs>", "<doc><id>{n}</id><title>T{n}</title><details>words</details></doc>"),
        ("<posts>{}</posts>", '<row Id="{n}" Title="T{n}" Body="words"/>'),
    ],
)  # fmt: skip
def test_any_xml_list_of_records(tmp_path, around, record):
    documents = read_file(tmp_path, "a.xml", around.format(two(record)))
    assert [(each.title, each.text.strip()) for each in documents] == [
        ("T1", "words"),
        ("T2", "words"),
    ]


def test_xml_reads_no_other_file(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    documents = read_file(tmp_path, "a.xml", f"{doctype}<a>{two('<b><text>x &e;</text></b>')}</a>")
    assert [each.text for each in documents] == ["x", "x"]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ("year={2020}, % checked, a={b}\n abstract={Words}", "Words"),
        ("% note={x},\n abstract={Up 5,\n % of them},\n year=2020", "Up 5, % of them"),
        (r"abstract={\texttt{numpy} \textsf{and} \mine{more} \LaTeX}", "numpy and more LaTeX"),
        (r"abstract={\href{http://a.org}{M{\"u}ller} \textless{} 1}", "Müller < 1"),
        ('abstract="One" # " #2 " # Known', "One #2 string"),
    ],
)
def test_bibtex_values(tmp_path, fields, text):
    content = f'@string{{known="string"}}\n% @article{{old,\n% }}\n@article{{a,\n {fields}\n}}\n'
    assert [each.text for each in read_file(tmp_path, "a.bib", content)] == [text]


def test_braces_keep_an_author_whole(tmp_path):
    content = "@book{a, title={T}, author={{Barnes and Noble} and Li, Bo}}"
    assert read_file(tmp_path, "a.bib", content)[0].fields["authors"] == [
        "Barnes and Noble",
        "Li, Bo",
    ]


def test_a_books_editors_are_not_its_authors(tmp_path):
    editors = '<AuthorList Type="editors"><Author><LastName>Ed</LastName></Author></AuthorList>'
    content = EXPORTS["pubmed.xml"].replace("<Article>", f"<Article>{editors}")
    assert read_file(tmp_path, "a.xml", content)[0].fields["authors"] == ["Müller, Eva", "Li, Bo"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<rss xmlns:c="http://purl.org/rss/1.0/modules/content/"><channel><item><description>'
         "Teaser</description><c:encoded>All</c:encoded></item></channel></rss>", "All"),
        ('<feed xmlns="urn:a"><link a="" b=""/><link a="" b=""/><entry><content><div xmlns="urn:x">'
         "<p>first</p><p>second</p></div></content></entry></feed>", "first\n\nsecond"),
    ],
)  # fmt: skip
def test_a_feed_with_one_item(tmp_path, content, text):
    assert [each.text for each in read_file(tmp_path, "a.xml", content)] == [text]


def test_xml_with_its_text_under_an_unknown_name_is_refused(tmp_path):
    job = "<job><title>Cook</title><duties>Runs the kitchen day and night</duties></job>"
    with pytest.raises(DendrosearchError, match="'duties' with --text-field"):
        read_file(tmp_path, "a.xml", f"<jobs>{job * 2}</jobs>")
