<template><button class="jump" @click="go">{{ label }}</button></template>

<script>
module.exports = {
  methods: { go() { this.$el.closest(".pursuit").querySelector(this.target)?.scrollIntoView({ block: "start" }); } },
};
</script>
