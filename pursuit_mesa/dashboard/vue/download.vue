<template><span hidden></span></template>

<script>
module.exports = {
  mounted() {
    const href = URL.createObjectURL(new Blob([this.content]));
    Object.assign(document.createElement("a"), { href, download: this.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
    this.saved(null);
  },
};
</script>
