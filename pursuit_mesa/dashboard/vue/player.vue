<template>
  <div class="player">
    <div class="boards">
      <div v-for="(lane, side) in frame.lanes" :key="side" class="lane">
        <h3 v-if="lane.title">{{ lane.title }}</h3>
        <div class="picture" @pointerdown="down(side, $event)" @pointerup="up(side, $event)"></div>
        <p v-for="(words, kind) in lane.captions" :key="kind" :class="kind">{{ words }}</p>
      </div>
    </div>
    <div class="transport" :data-frame="frame.number">
      <div class="line">
        <button class="play" title="Space" @click="playing = !playing">{{ playing ? "Pause" : "Play" }}</button>
        <button v-for="each in buttons" :key="each[1]" :title="each[3]" @click="act(each[1])">{{ each[0] }}</button>
      </div>
      <label class="slider">
        <span>speed</span>
        <input type="range" aria-label="speed" min="0" :max="rates.length - 1" :value="pace" @input="setPace(+$event.target.value)" />
        <span>{{ top ? "top" : rates[pace] + " moves/s" }}</span>
      </label>
      <label v-if="frame.position !== null" class="slider">
        <span>episode</span>
        <input type="range" aria-label="move" min="0" :max="frame.length" :value="sought === null ? frame.position : sought" @input="seek(+$event.target.value)" />
        <span>move {{ frame.position }} of {{ frame.length }}</span>
      </label>
      <p class="muted">Keys: Space plays, {{ buttons.map((each) => each[3] + " " + each[0].toLowerCase()).join(", ") }}, + − speed</p>
      <p v-if="frame.alert" class="alert" role="alert">{{ frame.alert }}</p>
      <p v-if="frame.busy" class="busy">Training…</p>
    </div>
  </div>
</template>

<script>
// Changes only what differs, so that the browser lays out and paints no more than that.
function morph(shown, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, place) => {
    const old = shown.childNodes[place];
    if (!old) shown.appendChild(node);
    else if (old.nodeName === "svg" && node.nodeName === "svg") {
      for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      morph(old, node);
    } else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (shown.childNodes.length > nodes.length) shown.lastChild.remove();
}

function cellAt(event) {
  const target = document.elementFromPoint(event.clientX, event.clientY);
  return target && target.dataset.cell;
}

// The browser drives Play, one tick per frame received. So ticks never queue up, Pause needs no round trip,
// and a closed tab stops by itself.
module.exports = {
  data: () => ({ playing: false, pace: 0, sought: null, rates: [1, 2, 4, 8, 16, 32, Infinity] }),
  computed: {
    top() { return this.pace === this.rates.length - 1; },
  },
  watch: {
    playing() { this.playing ? this.tick() : clearTimeout(this.timer); },
    frame(now, before) {
      if (now.halts !== before.halts) this.playing = false;
      this.waiting = false;
      if (this.sought !== null) this.sought === this.sent ? (this.sought = null) : this.seek(this.sought);
      clearTimeout(this.timer);
      if (!this.playing) return;
      const rest = this.top ? 0 : Math.max(1000 / this.rates[this.pace], now.ended ? 900 : 0);
      const due = this.tickedAt + rest - performance.now();
      due > 0 ? (this.timer = setTimeout(this.tick, due)) : this.tick();
    },
  },
  created() { this.pace = this.frame.speed; },
  updated() { this.paint(); },
  mounted() {
    this.paint();
    document.addEventListener("keydown", this.onKey);
    document.addEventListener("click", this.onClick);
    this.onClick({ detail: 1 });
  },
  beforeDestroy() {
    this.playing = false;
    clearTimeout(this.timer);
    document.removeEventListener("keydown", this.onKey);
    document.removeEventListener("click", this.onClick);
  },
  methods: {
    paint() {
      this.frame.lanes.forEach((lane, side) => {
        const parsed = Object.assign(document.createElement("template"), { innerHTML: lane.svg });
        morph(this.$el.querySelectorAll(".picture")[side], parsed.content);
      });
    },
    down(side, event) {
      this.from = cellAt(event);
      if (this.from) this.command(["press", [side, ...this.from.split(",").map(Number)]]);
    },
    up(side, event) {
      if (this.from && cellAt(event) !== this.from) this.down(side, event);
      this.from = null;
    },
    tick() {
      if (!this.playing || this.waiting) return;
      this.waiting = true;
      this.tickedAt = performance.now();
      this.command(["tick", this.top]);
    },
    act(name) {
      if (name !== "next") this.playing = false;
      this.command([name, null]);
    },
    seek(move) {
      this.playing = false;
      this.sought = move;
      if (this.waiting) return;
      this.waiting = true;
      this.command(["seek", (this.sent = move)]);
    },
    setPace(pace) {
      this.pace = Math.max(0, Math.min(pace, this.rates.length - 1));
      this.command(["speed", this.pace]);
    },
    onClick(event) {
      // What was clicked with the mouse gives up the focus, so that the keys keep working.
      if (event.detail && document.activeElement.matches(".pursuit button, .pursuit .slider input")) document.activeElement.blur();
    },
    onKey(event) {
      const ours = event.target === document.body || event.target.closest(".pursuit");
      const taken = event.target.matches("input, select, textarea") || (event.key === " " && event.target.matches("button"));
      if (!ours || taken || event.ctrlKey || event.metaKey || event.altKey) return;
      const button = this.buttons.find((each) => each[2] === event.key.toLowerCase());
      if (button) this.act(button[1]);
      else if (event.key === " ") this.playing = !this.playing;
      else if ("+=-".includes(event.key)) this.setPace(this.pace + (event.key === "-" ? -1 : 1));
      else return;
      event.preventDefault();
    },
  },
};
</script>
