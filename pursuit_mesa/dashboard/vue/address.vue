<template><span hidden></span></template>

<script>
const pageOf = (query) => new URLSearchParams(query).get("page") || "watch";

// Each page visited is an entry in the history. Back and Forward change the page, and undo no setting.
module.exports = {
  watch: { query() { this.write(); } },
  mounted() {
    this.page = pageOf(this.query);
    this.write();
    addEventListener("popstate", this.onPop, true);
    addEventListener("beforeunload", this.onLeave);
    document.querySelector("meta[name=viewport]").content = "width=device-width, initial-scale=1"; // Solara forbids zoom
  },
  beforeDestroy() {
    removeEventListener("popstate", this.onPop, true);
    removeEventListener("beforeunload", this.onLeave);
  },
  methods: {
    write() {
      const page = pageOf(this.query);
      if (this.awaited && page !== this.awaited) return; // an answer to an earlier Back
      const isNew = !this.awaited && page !== this.page;
      history[isNew ? "pushState" : "replaceState"](null, "", location.pathname + (this.query && "?" + this.query));
      if (isNew) scrollTo(0, 0);
      this.page = page;
      this.awaited = null;
    },
    onPop(event) {
      event.stopImmediatePropagation(); // Solara's router would write its own idea of the URL
      this.went((this.awaited = pageOf(location.search)));
      this.write();
    },
    // Once Solara asks for a refresh, the server has lost the results, so there is nothing left to keep.
    onLeave(event) { if (this.unsaved && !document.querySelector(".v-dialog--active")) event.preventDefault(); },
  },
};
</script>
