// `explain`, for the browser. Each part follows the Python module that it is named for, and takes
// its patterns, word lists and limits from there, through corpus.js.
"use strict";

const explain = (() => {
  const { rules, repros } = CORPUS;
  const pattern = (name, flags) => new RegExp(rules.patterns[name], flags);
  const [COLOUR, FRAME, ERROR, WORD, TERM] = ["colour", "frame", "error", "word", "term"].map(
    (name) => pattern(name, "g"),
  );
  const [WRITER, MARGIN, REPEATED, CODE, BREAK, IN_RAY, ENDING] = [
    "writer", "margin", "repeated", "code", "break", "inRay", "ending",
  ].map((name) => pattern(name));
  const STOCK = new Set(rules.stock);
  const FILLER = new Set(rules.filler);
  const SYNONYMS = new Map(Object.entries(rules.synonyms));
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const after = (text, separator) => text.slice(text.lastIndexOf(separator) + 1);

  // logs.py

  function clean(text) {
    if (text.includes("\\n  File ")) {
      text = text.replaceAll("\\n", "\n").replace(/\\(["'])/g, "$1");
    }
    text = text.replace(/\r\n?/g, "\n").replace(COLOUR, "");
    for (const [lookalike, plain] of Object.entries(rules.lookalikes)) {
      text = text.replaceAll(lookalike, plain);
    }
    return text;
  }

  // tracebacks.py

  class Writer {
    frames = [];
    type = "";
    message = "";

    constructor(links) {
      this.links = links;
    }

    add(type, message) {
      message = message.slice(0, rules.maxMessage).trim();
      this.links.push({ type, message, frames: this.frames.slice(-rules.maxFrames) });
    }

    close() {
      if (this.type) {
        this.add(this.type, this.message);
        if (!this.message.slice(0, 100).includes("ray::")) this.frames = [];
      }
      this.type = this.message = "";
    }

    read(line) {
      if (BREAK.test(line)) this.close();
      let position = 0;
      for (const frame of line.matchAll(FRAME)) {
        const before = line.slice(position, frame.index);
        this.text(before);
        this.close();
        const stem = before.slice(-200).split(/[\s"']/).pop().replaceAll("\\", "/");
        const file = stem + (frame[0].startsWith(".pyx") ? ".pyx" : ".py");
        this.frames.push({ file, function: after(frame[1] ?? frame[2] ?? "", ".") });
        position = frame.index + frame[0].length;
      }
      this.text(line.slice(position));
      if (this.message.length >= rules.maxMessage) this.close();
    }

    text(text) {
      const found = [...text.matchAll(ERROR)].filter(
        (each) => !CODE.test(text.slice(Math.max(each.index - 60, 0), each.index)),
      );
      if (!found.length) {
        if (this.type) this.message += `\n${text}`;
        return;
      }
      this.close();
      const [own, ...quoted] = found
        .slice(0, 4)
        .map((each) => [each[2] ?? each[1], text.slice(each.index + each[0].length)]);
      for (const error of quoted) this.add(...error);
      [this.type, this.message] = own;
    }
  }

  function parse(text) {
    const links = [];
    const writers = new Map();
    for (let line of text.split("\n")) {
      let name = "";
      const prefix = WRITER.exec(line.slice(0, 200));
      if (prefix && !line.slice(0, prefix.index).includes("::")) {
        name = prefix[0].trim();
        line = line.slice(prefix.index + prefix[0].length).replace(REPEATED, "");
      }
      if (!writers.has(name)) writers.set(name, new Writer(links));
      writers.get(name).read(line.replace(MARGIN, ""));
    }
    for (const writer of writers.values()) writer.close();
    return links;
  }

  // clues.py

  const bare = (name) => name.replaceAll("*", "").replaceAll("__", "");
  const place = (frame) => bare(`${after(frame.file, "/")}:${frame.function}`);

  function isAt(where, frame) {
    const [file, name] = bare(where).split(":");
    const named = !name || [after(name, "."), ""].includes(bare(frame.function));
    return named && bare(`/${frame.file}`).endsWith(`/${file}`);
  }

  function compiled(source) {
    try {
      return new RegExp(source);
    } catch {
      return null; // Syntax that only Python has. The pattern's words still count.
    }
  }

  const clues = CORPUS.clues.map((clue) => ({
    ...clue,
    expression: compiled(clue.pattern),
    vocabulary: new Set(clue.wordings.flat()),
  }));

  // words.py

  function terms(text) {
    const said = (text.toLowerCase().match(TERM) ?? []).filter((word) => !FILLER.has(word));
    const stems = said.map((word) => word.replace(ENDING, ""));
    return [...new Set(stems.flatMap((stem) => (SYNONYMS.get(stem) ?? stem).split(" ")))];
  }

  function byWords(query) {
    if ((query.match(WORD) ?? []).every((word) => STOCK.has(word))) return [];
    const has = (repro, term) => Object.hasOwn(repro.terms, term);
    const rarity = new Map(
      terms(query).map((term) => {
        const holders = repros.filter((repro) => has(repro, term)).length;
        return [term, Math.log(1 + repros.length / Math.max(holders, 1))];
      }),
    );
    const total = sum([...rarity.values()]);
    const said = [...new Set(query.toLowerCase().match(TERM))];
    return repros.flatMap((repro) => {
      const shared = [...rarity.keys()].filter((term) => has(repro, term));
      const onTopic = shared.length > 1 && shared.some((t) => repro.terms[t] === rules.titleWeight);
      if (!onTopic || sum(shared.map((t) => rarity.get(t))) < rules.minQueryCoverage * total) return [];
      const weighed = sum(shared.map((t) => rarity.get(t) * (1 + repro.terms[t])));
      const score = weighed / ((1 + rules.titleWeight) * total);
      const spoken = said.filter((word) => terms(word).some((term) => has(repro, term)));
      const why = `Matching words: ${spoken.join(", ")}.`;
      return [{ repro, score: score * (repro.silent ? 1 : rules.nonSilentPenalty), confidence: "words", why }];
    });
  }

  // matching.py

  const larger = (a, b) => (b[0] > a[0] || (b[0] === a[0] && b[1] > a[1]) ? b : a);

  function inOrder(wording, said) {
    let best = Array(said.length + 1).fill([0, 0]);
    let total = 0;
    for (const word of wording) {
      const telling = !STOCK.has(word);
      const weight = telling ? 1 : rules.stockWeight;
      total += weight;
      const row = [[0, 0]];
      said.forEach((other, n) => {
        const taken = word === other ? [best[n][0] + weight, best[n][1] + telling] : [0, 0];
        row.push([row[n], best[n + 1], taken].reduce(larger));
      });
      best = row;
    }
    return [total ? best.at(-1)[0] / total : 0, best.at(-1)[1]];
  }

  function fit(clue, message) {
    const said = (message.match(WORD) ?? []).filter((word) => clue.vocabulary.has(word));
    const [share, telling] = clue.wordings.map((each) => inOrder(each, said)).reduce(larger);
    if (clue.expression?.test(message)) return [1, telling];
    return said.length > 1 ? [share, telling] : [0, 0];
  }

  function evidence(clue, link) {
    const atFrame = Boolean(clue.where) && link.frames.some((frame) => isAt(clue.where, frame));
    let [share, telling] = fit(clue, link.message.split("\n")[0]);
    if (link.message.includes("\n") && share < 1) {
      const whole = fit(clue, link.message);
      if (whole[0] > share && (whole[1] >= 3 || (atFrame && whole[0] === 1))) {
        [share, telling] = whole;
      }
    }
    const near = (share >= 0.7 && telling >= 3) || (atFrame && share >= 0.6 && telling >= 2);
    if (share < 1 && !near) return null;
    const trail = new Set(link.frames.slice(-rules.comparedFrames).map(place));
    const common = clue.trail.filter((each) => trail.has(each)).length;
    const overlap = common && common / (trail.size + clue.trail.length - common);
    return { share, telling, atFrame, common, overlap };
  }

  function confidence(clue, link, { share, telling, atFrame, common, overlap }) {
    if (!atFrame) {
      const inRay = link.frames.some((frame) => IN_RAY.test(frame.file));
      if (link.frames.length && clue.throughRay && !inRay && !common) return null;
      if (telling < 2 && (clue.isCause || !link.type)) return null;
      if (!telling && (clue.where || overlap < 0.3)) return link.frames.length ? null : "generic";
    }
    const pinned = atFrame && (telling > 0 || overlap >= 0.5);
    return share === 1 && !clue.isCause && (pinned || telling >= 3) ? "strong" : "possible";
  }

  function why(clue, link, { share, atFrame, common }) {
    const part = share === 1 ? "the message" : "most of the message";
    const whose = clue.isCause ? "an error behind this failure" : "this failure";
    const reasons = [`${link.type ? `The ${link.type}` : "The text"} has ${part} of ${whose}.`];
    if (clue.where && link.frames.length) {
      reasons.push(`It ${atFrame ? "passes through" : "does not show the frame"} ${clue.where}.`);
    }
    if (common) reasons.push(`Frames in common with the measured traceback: ${common}.`);
    return reasons.join(" ");
  }

  function weigh(clue, link) {
    const found = !link.type || link.type === clue.type ? evidence(clue, link) : null;
    const level = found && confidence(clue, link, found);
    if (!level) return [];
    const { share, telling, atFrame, overlap } = found;
    const score = 2 * (share + atFrame + overlap) + Math.min(telling, 6) / 3 - clue.isCause;
    const repro = repros[clue.repro];
    const points = level === "generic" ? 0 : score;
    return [{ repro, score: points, confidence: level, why: why(clue, link, found) }];
  }

  function ranked(matches) {
    const points = (match) => Math.round(match.score * 1000);
    const isDefect = (match) => match.repro.kind === "defect";
    return matches.sort(
      (a, b) =>
        points(b) - points(a) ||
        isDefect(b) - isDefect(a) ||
        (a.repro.slug < b.repro.slug ? -1 : 1),
    );
  }

  // Unlike the command, this lists every repro that fits a description, not the first few.
  return (pasted) => {
    const text = clean(pasted).trim();
    const links = parse(text);
    const described = !links.length && text.length <= rules.maxDescription;
    if (described) links.push({ type: "", message: text.split(/\s+/).join(" "), frames: [] });
    const best = new Map();
    for (const link of new Map(links.map((each) => [JSON.stringify(each), each])).values()) {
      for (const match of clues.flatMap((clue) => weigh(clue, link))) {
        if (match.score > (best.get(match.repro)?.score ?? -1)) best.set(match.repro, match);
      }
    }
    if (described && !best.size) return { matches: ranked(byWords(text)), generic: false };
    const found = ranked([...best.values()].filter((match) => match.confidence !== "generic"));
    const close = (m) => m.confidence === "strong" || m.score >= rules.minShareOfBestScore * found[0].score;
    return {
      matches: found.filter(close).slice(0, rules.maxMatches),
      generic: found.length < best.size,
    };
  };
})();
