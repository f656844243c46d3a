openapi: 3.1.0
info:
  title: dendrosearch
  version: set when served
  description: An API to one collection. A blank parameter counts as not given, and one that would have no effect is refused.

# The options of a search are added to the parameters from retrieval/options.py when this is served.
paths:
  /api/search:
    get:
      summary: Ranked hits, the best cluster and labelled groups
      parameters:
        - &q { name: q, in: query, schema: { type: string, maxLength: 20000 }, description: "Words, with any operators" }
        - &like { name: like, in: query, schema: { type: string }, description: "A document's id, to find more like it instead of q" }
      responses:
        "200": { description: The answer, content: { application/json: { schema: { $ref: "#/components/schemas/Answer" } } } }
        4XX: &error { $ref: "#/components/responses/Error" }

  /api/passages:
    get:
      summary: The best passages of any documents
      parameters: [{ <<: *q, description: Plain words }]
      responses: &passages
        "200":
          description: The passages, the best first
          content:
            application/json:
              schema: { type: object, required: [passages], properties: { passages: { type: array, items: { $ref: "#/components/schemas/FoundPassage" } } } }
        4XX: *error
    post:
      summary: The same, for a long question or one with its own embedding
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                q: { type: string, maxLength: 20000 }
                k: { type: integer, minimum: 1, maximum: 1000, default: 10 }
                offset: { type: integer, minimum: 0 }
                ranker: { type: string }
                filters: { type: object, description: "Fields, each with a value or a list of values" }
                within: { type: string }
                vector: { type: array, items: { type: number } }
      responses: *passages

  /api/explore:
    get:
      summary: A cluster with its children and documents, and the way down to it
      parameters:
        - &cluster { name: cluster, in: query, schema: { type: string }, description: Its id; by default the root }
        - { <<: *q, description: Count where this query's top hits lie }
      responses:
        "200": { description: The level, content: { application/json: { schema: { $ref: "#/components/schemas/Level" } } } }
        4XX: *error

  /api/document:
    get:
      summary: A document, its topics and its nearest neighbours
      parameters: [{ name: id, in: query, required: true, schema: { type: string } }, { <<: *q, description: Find where this query matches it }]
      responses:
        "200": { description: The document, content: { application/json: { schema: { $ref: "#/components/schemas/Document" } } } }
        4XX: *error

  /api/suggest:
    get:
      summary: Ways to finish the last word of a query
      parameters: [*q]
      responses:
        "200":
          description: Whole queries, the likeliest first
          content:
            application/json:
              schema: { type: object, required: [suggestions], properties: { suggestions: &strings { type: array, items: { type: string } } } }
        4XX: *error

  /api/download/results:
    parameters:
      - &format { name: format, in: query, schema: { enum: [json, csv, xlsx, parquet], default: json } }
    get:
      summary: Every hit of a search as a file, whatever k and offset are
      parameters: [*q, *like]
      responses:
        "200":
          description: A row for each hit, identical ones too, with rank, id, title, score, group, snippet, link, related and its fields
          content: { application/json: { schema: { type: array, items: { type: object } } }, text/csv: {} }
        4XX: *error

  /api/download/cluster:
    get:
      summary: Every document of a cluster as a file, the most typical first
      parameters: [*cluster, *format]
      responses:
        "200":
          description: A row for each document, with its fields
          content: { application/json: { schema: &mentions { type: array, items: { $ref: "#/components/schemas/Mention" } } }, text/csv: {} }
        4XX: *error

  /api/trends:
    get:
      summary: Each topic's share over time, and the rising and fading subjects
      parameters: [*cluster, &only { <<: *q, description: Count only the documents that match this }]
      responses:
        "200": { description: The trends, content: { application/json: { schema: { $ref: "#/components/schemas/Trends" } } } }
        4XX: *error

  /api/crosstab:
    get:
      summary: Each topic's documents by the values of a field
      parameters: [{ name: field, in: query, schema: { type: string }, description: By default the first of categories or dates }, *cluster, *only, *format]
      responses:
        "200": { description: The counts, content: { application/json: { schema: { $ref: "#/components/schemas/Crosstab" } }, text/csv: {} } }
        4XX: *error

  /api/edits:
    get:
      summary: The edits of the topic map, the oldest first
      responses:
        "200":
          description: The edits
          content:
            application/json:
              schema: { type: object, required: [edits], properties: { edits: { type: array, items: &edit { $ref: "#/components/schemas/Edit" } } } }
        4XX: *error
    post:
      summary: Edit the topic map, if the server allows it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [action]
              properties:
                action: { enum: [rename, merge, split, move, hide, undo] }
                topic: { type: string, description: "To rename, split or hide, or to move documents to" }
                topics: { <<: *strings, description: To merge }
                documents: { <<: *strings, description: To move }
                name: { type: string, maxLength: 100 }
                k: { type: integer, minimum: 2, maximum: 10, default: 2, description: The parts of a split }
                edit: { type: integer, description: To undo; by default the latest }
      responses:
        "200": { description: The edit that was made or undone, content: { application/json: { schema: *edit } } }
        4XX: *error

  /api/reviews:
    get:
      summary: The reviews, the oldest first
      responses:
        "200":
          description: How far each is
          content:
            application/json:
              schema: { type: object, required: [reviews], properties: { reviews: { type: array, items: &progress { $ref: "#/components/schemas/Progress" } } } }
        4XX: *error

  /api/review:
    get:
      summary: How far a review is, its likeliest unread documents, and where its relevant ones lie
      parameters:
        - &name { name: name, in: query, required: true, schema: { type: string, maxLength: 100 } }
        - { name: k, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1 }, description: How many documents to offer }
      responses:
        "200":
          description: The review
          content:
            application/json:
              schema: &review
                allOf: [*progress]
                required: [next, topics]
                properties:
                  next: { type: array, items: { $ref: "#/components/schemas/Hit" }, description: "Unread documents, the likeliest first" }
                  topics: &places { type: array, items: { $ref: "#/components/schemas/Place" } }
        4XX: *error
    post:
      summary: Start, mark or delete a review, if the server allows edits
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [action, name]
              properties:
                action: { enum: [start, mark, skip, undo, delete] }
                name: { type: string, maxLength: 100 }
                query: { type: string, description: To start with }
                id: { type: string, description: The document to mark or skip }
                relevant: { oneOf: [{ type: boolean }, *strings], description: "The mark; or to start with, the ids of relevant documents" }
                irrelevant: { <<: *strings, description: To start with }
      responses:
        "200":
          description: The review as it then is
          content: { application/json: { schema: { oneOf: [*review, { type: object, required: [deleted] }] } } }
        4XX: *error

  /api/download/review:
    get:
      summary: A review's marks as a file
      parameters: [*name, { name: format, in: query, schema: { enum: [csv, xlsx, parquet, ris, qrels], default: csv } }]
      responses:
        "200": { description: A record for each marked document, content: { text/csv: {} } }
        4XX: *error

  /api/info:
    get:
      summary: The collection's size, fields and trees
      responses:
        "200":
          description: The facts
          content:
            application/json:
              schema:
                type: object
                required: [name, documents, terms, links, fields, field_types, date_fields, trees]
                properties:
                  name: &string { type: string }
                  documents: &count { type: integer, minimum: 0 }
                  terms: *count
                  links: *count
                  fields: *strings
                  field_types: { type: object, additionalProperties: { enum: [number, date, category, text] } }
                  date_fields: *strings
                  trees: { type: object, description: Each tree's build and settings by its name }

  /api/health:
    get:
      summary: Whether the server is answering
      responses:
        "200":
          description: It is. The status is stale if the folder has changed but cannot be opened.
          content:
            application/json:
              schema:
                type: object
                required: [status, documents, version]
                properties: { status: { enum: [ok, stale] }, documents: *count, version: *string }

  /api/openapi.json:
    get:
      summary: This description
      responses:
        "200": { description: OpenAPI 3.1, content: { application/json: { schema: { type: object } } } }

components:
  responses:
    Error:
      description: >-
        400 for a parameter that cannot be used, 403 for an edit that is not allowed, 404 for an unknown id, 410 for a cluster or group
        from before the collection changed, and 414 for a query string of over 32,000 bytes.
      content:
        application/json:
          schema: { type: object, required: [error], properties: { error: *string } }

  schemas:
    Answer:
      type: object
      required: [query, total, hits, best, groups, note, suggestion, has_more, facets, copies, related, sampled, clusters]
      properties:
        query: *string
        total: { <<: *count, description: The documents that match }
        hits: &hits { type: array, items: { $ref: "#/components/schemas/Hit" } }
        best: { oneOf: [{ $ref: "#/components/schemas/Cluster" }, { type: "null" }] }
        groups: &groups { type: array, items: { $ref: "#/components/schemas/Group" } }
        note: &note { type: [string, "null"], description: "What was not used as it was given, and why nothing matches" }
        suggestion: &suggestion { type: [string, "null"], description: "The query in the form that works, with its spelling corrected" }
        has_more: &more { type: boolean, description: Whether a higher offset lists more }
        facets: { type: array, items: { $ref: "#/components/schemas/Facet" } }
        copies: &copies { <<: *count, description: The matches for which an identical hit stands }
        related: &related { <<: *count, description: The hits that are listed without matching }
        sampled: { type: boolean, description: "The groups are of an even sample, since no hit is better than another" }
        clusters: { type: array, maxItems: 5, items: { $ref: "#/components/schemas/Cluster" }, description: Disjoint nodes that are the best together }
    Progress:
      type: object
      required: [name, query, read, relevant, unread, skipped, lost, latest, found_at, recall, confidence, p_value, can_stop, advice]
      properties:
        name: *string
        query: *string
        read: { <<: *count, description: Identical documents count as one }
        relevant: *count
        unread: *count
        skipped: { <<: *count, description: Of the unread }
        lost: { <<: *count, description: Marked documents that have left the collection }
        latest: { <<: *count, description: The marks that an undo would take back }
        found_at: { type: array, items: *count, description: How many had been read when each relevant one was found }
        recall: { type: number }
        confidence: { type: number }
        p_value: { type: number, description: Of the hypothesis that less than that recall has been reached }
        can_stop: { type: boolean }
        advice: *string
    Place:
      type: object
      required: [id, label, relevant, unread, children]
      properties: { id: *string, label: *string, relevant: *count, unread: *count, children: *places }
    Hit:
      type: object
      required: [id, title, score, snippet, highlights, related, copies, link, title_highlights, passages]
      properties:
        id: *string
        title: *string
        score: { type: number }
        snippet: *string
        highlights: &highlights { type: array, items: { type: array, items: *count }, description: "The start and end of each match, in code points" }
        related: { type: boolean, description: "It has no query word, and was found through its neighbours" }
        copies: { <<: *count, description: The identical hits that it stands for }
        link: &link { type: [string, "null"], description: The document's http or https address }
        title_highlights: *highlights
        passages: { type: array, maxItems: 3, items: { $ref: "#/components/schemas/Passage" }, description: The best first }
    Passage:
      type: object
      required: [text, start, end, page, heading, link]
      properties: &passage
        text: *string
        start: { <<: *count, description: "In the code points of its document's text" }
        end: *count
        page: { type: [integer, "null"], description: "Or slide, counted from 1" }
        heading: { type: [string, "null"] }
        link: { <<: *link, description: "Its document's address, at that page if it is a PDF's" }
    FoundPassage:
      type: object
      required: [text, start, end, page, heading, link, id, title, score, fields]
      properties: { <<: *passage, id: *string, title: *string, score: { type: number }, fields: { type: object } }
    Mention:
      type: object
      required: [id, title, link]
      properties: { id: *string, title: *string, link: *link }
    Cluster:
      type: object
      required: [id, label, terms, size, doc_ids, top_documents, can_widen, unlikely_ids]
      properties:
        id: *string
        label: *string
        terms: *strings
        size: *count
        doc_ids: { <<: *strings, maxItems: 1000, description: Best first }
        top_documents: *mentions
        can_widen: { type: boolean, description: A higher min_size would give a larger cluster }
        unlikely_ids: { <<: *strings, description: "The last of the doc_ids, which are unlikely to be relevant" }
    Group:
      type: object
      required: [id, label, terms, doc_ids, children, new, related]
      properties:
        id: *string
        label: *string
        terms: *strings
        doc_ids: *strings
        children: *groups
        new: &new { type: [integer, "null"], description: "How many of its documents are new, given since" }
        related: *related
    Facet:
      type: object
      required: [field, values]
      properties:
        field: *string
        values: { type: array, items: { type: object, required: [value, count, copies], properties: { value: *string, count: *count, copies: *copies } } }
    Level:
      type: object
      required: [path, documents, has_more, term_leaves, note, suggestion]
      properties:
        path: &branches { type: array, items: { $ref: "#/components/schemas/Branch" }, description: From the root down }
        documents: { <<: *hits, description: "The cluster's own hits or, with no query, its most typical documents" }
        has_more: *more
        term_leaves: { <<: *strings, description: The commonest terms of a co-cluster }
        note: *note
        suggestion: *suggestion
    Branch:
      type: object
      required: [id, label, terms, size, hits, matches, new, is_rest, children, linkage]
      properties:
        id: *string
        label: *string
        terms: *strings
        size: *count
        hits: { type: [integer, "null"], description: "How many of the top 200 hits it holds, and of any that tie with them, given q" }
        matches: { type: [integer, "null"], description: "How many of its documents match, given q" }
        new: *new
        is_rest: { type: boolean, description: It is what its parent has besides its other children }
        children: { <<: *branches, description: "Only for a branch on a level's path; the largest first, and the rest last" }
        linkage: { type: array, items: { type: array, items: { type: number } }, description: "How the children merge, without the rest, in SciPy's form" }
    Edit:
      type: object
      required: [id, made, kind, description, topics]
      properties:
        id: *count
        made: *string
        kind: { enum: [rename, merge, split, move, hide] }
        description: *string
        topics: { <<: *strings, description: The ids of those that it made or changed; none if it fits no topic now }
    TopicTrend:
      type: object
      required: [label, terms, new, old, share_before, share_since, counts, shares, id]
      properties:
        label: *string
        terms: *strings
        new: *count
        old: *count
        share_before: &before { type: number, description: Of all the old documents }
        share_since: &since { type: number, description: Of all the new ones }
        counts: &counts { type: array, items: *count }
        shares: &shares { type: array, items: { type: number }, description: Of each period's documents }
        id: *string
    Subject:
      type: object
      required: [label, terms, new, old, share_before, share_since, counts, shares, score, doc_ids, top_documents, topic_id, topic_label]
      properties:
        label: *string
        terms: *strings
        new: *count
        old: *count
        share_before: *before
        share_since: *since
        counts: *counts
        shares: *shares
        score: { type: number, description: A 99% lower bound on the share of its core that is new or old }
        doc_ids: { <<: *strings, description: "The new ones if it is rising, and the old ones if it is fading" }
        top_documents: *mentions
        topic_id: { <<: *string, description: Of the lowest topic that holds most of those }
        topic_label: *string
    Trends:
      type: object
      required: [since, date_field, period, periods, totals, new, old, topics, rising, fading, note]
      properties:
        since: *string
        date_field: *string
        period: { <<: *string, description: "Its length, such as month" }
        periods: { <<: *strings, description: The start of each that has documents }
        totals: *counts
        new: *count
        old: *count
        topics: { type: array, items: { $ref: "#/components/schemas/TopicTrend" } }
        rising: &subjects { type: array, items: { $ref: "#/components/schemas/Subject" } }
        fading: *subjects
        note: *note
    Crosstab:
      type: object
      required: [field, columns, rows]
      properties:
        field: *string
        columns:
          type: array
          items: { type: object, required: [value, total, query], properties: { value: *string, total: *count, query: { type: [string, "null"] } } }
        rows:
          type: array
          items: { type: object, required: [id, label, size, counts], properties: { id: *string, label: *string, size: *count, counts: *counts } }
    Document:
      type: object
      required: [id, title, text, fields, source, added, link, path, neighbors, highlights, title_highlights, passage, pages, first_page, headings]
      properties:
        id: *string
        title: *string
        text: *string
        fields: { type: object }
        source: { <<: *string, description: The file that it came from }
        added: { <<: *string, format: date-time, description: When its id was first added }
        link: *link
        path: *branches
        neighbors:
          type: array
          items: { $ref: "#/components/schemas/Mention", required: [similarity], properties: { similarity: { type: number } } }
        highlights: *highlights
        title_highlights: *highlights
        passage: { type: [integer, "null"], description: Where the match starts that its snippet shows first }
        pages: { type: array, items: *count, description: Where each starts in the text }
        first_page: { <<: *count, description: "Its number, which is above 1 in a part of another document" }
        headings: { type: array, items: { type: array, prefixItems: [*count, *count, *string] }, description: "Each one's start, level and text" }
