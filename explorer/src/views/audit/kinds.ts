export const isAi = (kind: string | undefined) =>
  ["ml_model", "feature_set", "vector_index", "agent"].includes(kind ?? "");
