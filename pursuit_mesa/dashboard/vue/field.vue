<template>
  <div class="field" :class="{ wrong: error }" :title="hint">
    <span>{{ label }}</span>
    <select v-if="options" v-model="draft" :aria-label="label" @change="change($event.target.value)">
      <option v-for="option in options" :key="option[0]" :value="option[0]">{{ option[1] }}</option>
    </select>
    <input v-else v-model="draft" :aria-label="label" :aria-invalid="!!error" @change="change(draft)" />
    <small v-if="error" role="alert">{{ error }}</small>
  </div>
</template>

<script>
module.exports = {
  data: () => ({ draft: "" }),
  watch: { value: { immediate: true, handler(value) { this.draft = value; } } },
};
</script>
