<template>
  <div class="picture" v-html="svg" @pointerdown="down" @pointerup="up"></div>
</template>

<script>
module.exports = {
  methods: {
    cellAt(event) {
      const target = document.elementFromPoint(event.clientX, event.clientY);
      return target && target.dataset.cell;
    },
    down(event) {
      this.from = this.cellAt(event);
      if (this.from) this.press(this.from.split(",").map(Number));
    },
    up(event) {
      const to = this.cellAt(event);
      if (this.from && to && to !== this.from) this.press(to.split(",").map(Number));
      this.from = null;
    },
  },
};
</script>
