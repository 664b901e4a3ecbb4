<template>
  <div class="transport" :data-frame="frame">
    <div class="line">
      <v-btn small depressed color="primary" class="play" title="Space" @click="playing = !playing">
        {{ playing ? "Pause" : "Play" }}
      </v-btn>
      <v-btn v-for="each in buttons" :key="each[1]" small depressed :title="each[3]" @click="act(each[1])">
        {{ each[0] }}
      </v-btn>
    </div>
    <label class="slider">
      <span>speed</span>
      <input type="range" aria-label="speed" min="0" :max="rates.length - 1" :value="pace" @input="setPace(+$event.target.value)" />
      <span>{{ top ? "top" : rates[pace] + " moves/s" }}</span>
    </label>
    <label v-if="position !== null" class="slider">
      <span>episode</span>
      <input type="range" aria-label="move" min="0" :max="length" :value="sought === null ? position : sought" @input="seek(+$event.target.value)" />
      <span>move {{ position }} of {{ length }}</span>
    </label>
    <p class="muted keys">Keys: Space plays, {{ buttons.map((each) => each[3] + " " + each[0].toLowerCase()).join(", ") }}, + − speed</p>
  </div>
</template>

<script>
// The browser drives Play, one tick per frame received. So ticks never queue up, Pause needs no round trip,
// and a closed tab stops by itself.
module.exports = {
  data: () => ({ playing: false, pace: 0, sought: null, rates: [1, 2, 4, 8, 16, 32, Infinity] }),
  computed: {
    top() { return this.pace === this.rates.length - 1; },
  },
  watch: {
    playing() { this.playing ? this.tick() : clearTimeout(this.timer); },
    halts() { this.playing = false; },
    frame() {
      this.waiting = false;
      if (this.sought !== null) this.sought === this.sent ? (this.sought = null) : this.seek(this.sought);
      clearTimeout(this.timer);
      if (!this.playing) return;
      const rest = this.top ? 0 : Math.max(1000 / this.rates[this.pace], this.ended ? 900 : 0);
      const due = this.tickedAt + rest - performance.now();
      this.timer = setTimeout(() => requestAnimationFrame(this.tick), due);
    },
  },
  created() { this.pace = this.speed; },
  mounted() {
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
      // A button clicked with the mouse gives up the focus, so that Space does not press it again.
      if (event.detail && document.activeElement.matches(".pursuit button")) document.activeElement.blur();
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
