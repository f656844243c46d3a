"""A small, seeded corpus with known topics."""

import random

TOPICS = {
    "solar panels": "sunlight roof inverter silicon voltage battery grid shade",
    "sourdough bread": "flour yeast oven crust dough starter crumb rye",
    "river otters": "fur burrow fish riverbank pup whiskers swim habitat",
    "chess openings": "pawn gambit bishop knight castling tempo rook sacrifice",
}
COMMON = "winter price guide village morning colour history weight notebook friend"
GLUE = ["the", "of the", "and a", "with", "in the", "for", "near some"]


def make_records(per_topic=30, seed=0):
    rng = random.Random(seed)
    records = []
    for topic, words in TOPICS.items():
        for number in range(per_topic):
            nouns = [*rng.choices(words.split(), k=9), *rng.choices(COMMON.split(), k=4), topic]
            rng.shuffle(nouns)
            text = " ".join(f"{rng.choice(GLUE)} {noun}" for noun in nouns).capitalize() + "."
            title = f"On {nouns[0]} and {nouns[1]}"
            key = f"{topic.split()[0]}-{number}"
            records.append({"id": key, "title": title, "text": text, "topic": topic})
    return records


def topic_of(doc_id):
    return next(topic for topic in TOPICS if topic.startswith(doc_id.split("-")[0]))
