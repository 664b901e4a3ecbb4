<template>
  <div class="upload">
    <v-btn small depressed title="A batch, Q-table or policy, as Parquet or CSV" @click="$refs.file.click()">Load a file</v-btn>
    <input ref="file" type="file" accept=".parquet,.csv" hidden @change="send" />
  </div>
</template>

<script>
const PIECE = 2000000;

module.exports = {
  methods: {
    async send(event) {
      const file = event.target.files[0];
      if (!file) return;
      const end = file.size > this.limit ? 0 : file.size;
      for (let offset = 0; offset === 0 || offset < end; offset += PIECE) {
        const data = await file.slice(offset, Math.min(end, offset + PIECE)).arrayBuffer();
        this.piece({ name: file.name, size: file.size, offset }, data.byteLength ? [data] : []);
      }
      event.target.value = "";
    },
  },
};
</script>
