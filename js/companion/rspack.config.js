// Ids made from paths would give other bytes in every folder, and the built files are committed.
module.exports = { optimization: { moduleIds: "natural", chunkIds: "natural" } };
