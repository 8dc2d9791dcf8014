# From the root of the repository: docker build -f deploy/Dockerfile -t berth .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build
RUN npm ci --ignore-scripts --omit=dev --workspaces=false
RUN mkdir -p /image/berth /image/data && mv LICENSE package.json dist node_modules /image/berth

FROM node:24-slim
COPY --from=build /image/berth /opt/berth
COPY --from=build --chown=1000:1000 /image/data /var/lib/berth
RUN ln -s /opt/berth/dist/berth.js /usr/local/bin/berth
# A numeric user, so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
ENV BERTH_DATA_DIR=/var/lib/berth BERTH_PORT=7420
EXPOSE 7420
ENTRYPOINT ["berth"]
CMD ["up"]
