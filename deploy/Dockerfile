# From the project's root: docker build --file deploy/Dockerfile --tag odigraph .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY core core
COPY loaders loaders
COPY graphql graphql
COPY service service
RUN python -m venv /opt/odigraph \
    && /opt/odigraph/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres]'

FROM python:3.12-slim
RUN groupadd --gid 10001 odigraph \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /data odigraph \
    && install --directory --owner 10001 --group 10001 /data
COPY --from=build /opt/odigraph /opt/odigraph
ENV PATH=/opt/odigraph/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ODIGRAPH_CACHE=/data/cache
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["odigraph"]
# On this address the service refuses to start without ODIGRAPH_TOKEN.
CMD ["serve", "--host", "0.0.0.0"]
