<template>
  <div class="field" :class="{ wrong: error, wide }" :title="hint">
    <span>{{ label }}</span>
    <select v-if="options" v-model="draft" :aria-label="label" @pointerdown="byPointer = true" @keydown="byPointer = false" @change="pick">
      <option v-for="option in choices" :key="option[0]" :value="option[0]">{{ option[1] }}</option>
    </select>
    <input v-else v-model="draft" :aria-label="label" :aria-invalid="!!error" placeholder="none" autocapitalize="off" spellcheck="false" @input="edited = true" @change="commit" @keydown.enter="commit" />
    <small v-if="error" role="alert">{{ error }}</small>
    <span v-else-if="items" class="items"><b v-for="item in items" :key="item">{{ item }}</b></span>
    <div v-if="hint" class="hint">{{ hint }}</div>
  </div>
</template>

<script>
module.exports = {
  data: () => ({ draft: "", edited: false, byPointer: false }),
  computed: { choices() { return JSON.parse(this.options); } },
  watch: {
    value: { immediate: true, handler() { this.show(); } },
    answers() { this.show(); },
  },
  // A tap on a button need not take the focus, so what was typed is sent ahead of any press.
  mounted() { document.addEventListener("pointerdown", this.onPress, true); },
  beforeDestroy() { document.removeEventListener("pointerdown", this.onPress, true); },
  methods: {
    show() { if (!this.edited) this.draft = this.value; },
    onPress(event) { if (!this.$el.contains(event.target)) this.commit(); },
    commit() {
      if (this.edited) this.change(this.draft);
      this.edited = false;
    },
    pick(event) {
      this.change(event.target.value);
      // so that the arrow keys step the board, not this menu
      if (this.byPointer) this.$el.closest(".pursuit").focus({ preventScroll: true });
    },
  },
};
</script>
