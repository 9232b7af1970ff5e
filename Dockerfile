FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY scripts scripts
COPY src src
RUN node scripts/build.mjs
RUN npx tsx scripts/install-programs.ts helm
RUN npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# util-linux has prlimit, which caps a render's memory. tini reaps what git leaves behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git tini util-linux \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json package.json
COPY app.yml app.yml
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/helm helm
ENV NODE_ENV=production
ENV HELM3_BIN=/app/helm/helm3
ENV HELM4_BIN=/app/helm/helm4
ENV HELM_BIN=/app/helm/helm4
ENV KUSTOMIZE_BIN=/app/helm/kustomize
USER 1000:1000
EXPOSE 3000
ENTRYPOINT ["tini", "--", "node", "/app/dist/cli.js"]
CMD ["serve"]
