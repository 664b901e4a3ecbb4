<template>
  <div class="field" :class="{ wrong: error }" :title="hint">
    <span>{{ label }}</span>
    <select v-if="options" v-model="draft" :aria-label="label" @pointerdown="byMouse = true" @keydown="byMouse = false" @change="pick">
      <option v-for="option in options" :key="option[0]" :value="option[0]">{{ option[1] }}</option>
    </select>
    <input v-else v-model="draft" :aria-label="label" :aria-invalid="!!error" @change="change(draft)" />
    <small v-if="error" role="alert">{{ error }}</small>
  </div>
</template>

<script>
module.exports = {
  data: () => ({ draft: "", byMouse: false }),
  methods: {
    pick(event) {
      this.change(event.target.value);
      if (this.byMouse) event.target.blur(); // so that the arrow keys step the board, not this menu
    },
  },
  watch: { value: { immediate: true, handler(value) { this.draft = value; } } },
};
</script>
